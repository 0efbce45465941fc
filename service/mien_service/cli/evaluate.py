"""`mien evaluate`: a model's figures on a protocol, with no service running."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mien_service.cli.folders import photos_by_person
from mien_service.cli.local import explained
from mien_service.cli.output import (
    json_option,
    print_json,
    print_table,
    progress_bar,
    write_private,
)
from mien_service.cli.paths import FILE, FILE_OR_FOLDER, NEW_FILE

if TYPE_CHECKING:
    from mien_models.evaluation.results import Results


@click.command()
@click.argument("protocol", type=FILE_OR_FOLDER)
@click.option("--model", "model_file", type=FILE, help="A model file. Default: the shipped one.")
@click.option("--no-hints", is_flag=True, help="Ignore the protocol's nose hints.")
@click.option("--report", type=NEW_FILE, help="Also write an HTML page: curves and failures.")
@json_option
def evaluate(
    protocol: Path, model_file: Path | None, no_hints: bool, report: Path | None, as_json: bool
) -> None:
    """Measure a model on a protocol, or on a folder with a folder for each person.

    A protocol is a CSV file with role (enrol, probe or stranger), subject, image, nose_x and
    nose_y. In a folder, every fourth person is a stranger and the others enrol half their photos.
    """
    from dataclasses import replace

    from threadpoolctl import threadpool_limits

    from mien_models.bundle.archive import SHIPPED, read_arrays
    from mien_models.evaluation.protocol import read_protocol, split_people
    from mien_models.evaluation.report import report_page
    from mien_models.evaluation.results import evaluate_model
    from mien_models.pipeline import Pipeline
    from mien_service.cli.pictures import load_picture

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("its name must end in .html.", param_hint="--report")
    with explained(), progress_bar(transient=True) as bar, threadpool_limits(1):
        is_folder = protocol.is_dir()
        trials = split_people(photos_by_person(protocol)) if is_folder else read_protocol(protocol)
        if no_hints:
            trials = [replace(trial, nose=None) for trial in trials]
        model = Pipeline.from_arrays(read_arrays(model_file or SHIPPED))
        model.warm_up()
        photos = (
            (trial, load_picture(trial.image, model.needs_colour))
            for trial in bar.track(trials, description="Reading photos")
        )
        results = evaluate_model(model, photos)
        if report:
            page = report_page(results, protocol.name, lambda file: load_picture(file, colour=True))
            write_private(report, page.encode(errors="replace"))
    if as_json:
        counts = {"enrolled": results.enrolled, "rejected": results.rejected}
        cues = {"served": results.by_cues, "paper": results.paper}
        print_json(asdict(results.figures) | counts | cues)
    else:
        _print(results)


def _print(results: "Results") -> None:
    from mien_models.evaluation.figures import percent
    from mien_models.evaluation.report import headline

    figures = results.figures
    click.echo(
        f"{results.enrolled} people enrolled, {results.rejected} of their photos rejected; "
        f"{figures.probes} probes and {figures.strangers} strangers. In percent:\n"
    )
    shares = headline(figures)
    print_table(list(shares), [[percent(share) for share in shares.values()]])
    for title, table in (("As served", results.by_cues), ("The paper's method", results.paper)):
        click.echo()
        rows = (
            (cues, percent(row.rank_1), percent(row.top_3), f"{row.milliseconds:.1f}")
            for cues, row in table.items()
        )
        print_table([title, "Rank 1", "Top 3", "ms a photo"], rows)
