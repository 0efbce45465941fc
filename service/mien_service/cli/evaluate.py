"""`mien evaluate`: a model's figures on a protocol, with no service running."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.folders import photos_by_person
from mien_service.cli.local import explained, read_settings, storage_options
from mien_service.cli.output import (
    json_option,
    print_json,
    print_table,
    printable,
    progress_bar,
    write_private,
)
from mien_service.cli.paths import FILE_OR_FOLDER, NEW_FILE

if TYPE_CHECKING:
    from mien_models.arrays import Arrays
    from mien_models.evaluation.results import Results
    from mien_service.settings import Settings


@click.command()
@click.argument("protocol", type=FILE_OR_FOLDER)
@click.option(
    "--model",
    help="A model file, a version's name, `flexible` or `paper`. Default: the active version.",
)
@click.option("--no-hints", is_flag=True, help="Ignore the protocol's nose hints.")
@click.option("--report", type=NEW_FILE, help="Also write an HTML page: curves and failures.")
@json_option
@storage_options
def evaluate(
    protocol: Path,
    model: str | None,
    no_hints: bool,
    report: Path | None,
    as_json: bool,
    **storage: Any,
) -> None:
    """Measure a model on a protocol, or on a folder with a folder for each person.

    A protocol is a CSV file with role (enrol, probe or stranger), subject, image, nose_x and
    nose_y. In a folder, every fourth person is a stranger and the others enrol half their photos.
    """
    from dataclasses import replace

    from threadpoolctl import threadpool_limits

    from mien_models.evaluation.protocol import read_protocol, split_people
    from mien_models.evaluation.report import report_page
    from mien_models.evaluation.results import evaluate_model
    from mien_models.versions.upgrading import upgraded
    from mien_service.cli.pictures import PhotoFile, load_picture

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("its name must end in .html.", param_hint="--report")
    with explained(), progress_bar(transient=True) as bar, threadpool_limits(1):
        is_folder = protocol.is_dir()
        trials = split_people(photos_by_person(protocol)) if is_folder else read_protocol(protocol)
        if no_hints:
            trials = [replace(trial, nose=None) for trial in trials]
        name, arrays = _chosen(model, read_settings(**storage))
        pipeline = upgraded(arrays)
        pipeline.warm_up()
        photos = (
            (trial, PhotoFile(trial.image))
            for trial in bar.track(trials, description="Reading photos")
        )
        results = evaluate_model(pipeline, photos)
        if report:
            title = f"{protocol.name} with {name}"
            page = report_page(results, title, lambda file: load_picture(file, colour=True))
            write_private(report, page.encode(errors="replace"))
    if as_json:
        counts = {"enrolled": results.enrolled, "rejected": results.rejected}
        print_json({"model": name, **asdict(results.figures), **counts, "served": results.by_cues})
    else:
        click.echo(f"Model: {printable(name)}")
        _print(results)


def _chosen(model: str | None, settings: "Settings") -> tuple[str, "Arrays"]:
    """The model's name and arrays. Where there is no database, the default is `flexible`."""
    from mien_models.bundle.archive import read_arrays, read_shipped
    from mien_service.operations.call import Call
    from mien_service.operations.models import export_version, read_version
    from mien_service.service import Service

    installed = settings.database_url or settings.database_file.exists()
    if model in ("flexible", "paper") or not (model or installed):
        return model or "flexible", read_shipped(model or "flexible")
    if model and (Path(model).is_file() or not installed):
        return model, read_arrays(Path(model))
    with Service(settings) as service:
        name = read_version(Call.local(service), model or "active").name
        return name, export_version(Call.local(service), name)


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
    click.echo()
    rows = (
        (cues, percent(row.rank_1), percent(row.top_3), f"{row.milliseconds:.1f}")
        for cues, row in results.by_cues.items()
    )
    print_table(["Cues", "Rank 1", "Top 3", "ms a photo"], rows)
