"""One self-contained HTML page on which users can judge a model on their own photos."""

from collections.abc import Callable
from pathlib import Path

import jinja2

from mien_models.evaluation.figures import Figures, percent
from mien_models.evaluation.report.charts import rank_chart, trade_off_chart
from mien_models.evaluation.report.failures import worst_failures
from mien_models.evaluation.results import Results
from mien_models.imaging.picture import Picture


def report_page(results: Results, title: str, load: Callable[[Path], Picture]) -> str:
    """`load` reads the photos of the worst failures again, for their thumbnails."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["percent"] = percent
    return templates.get_template("page.html").render(
        title=title,
        results=results,
        headline=headline(results.figures),
        ranks=rank_chart(results),
        trade_off=trade_off_chart(results),
        failures=worst_failures(results, load),
    )


def headline(figures: Figures) -> dict[str, float | None]:
    return {
        "Rank 1": figures.rank_1,
        "Top 3": figures.top_3,
        "Missed": figures.missed,
        "Misnamed": figures.misnamed,
        "Strangers named": figures.strangers_named,
        "FNIR at 1%": figures.fnir,
    }
