"""Making a model version on the command line."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mien_service.cli.folders import photos_by_person
from mien_service.cli.output import printable, progress_bar

if TYPE_CHECKING:
    from mien_models.arrays import Arrays
    from mien_models.bundle.kinds import Kind, NetworkName
    from mien_models.imaging.picture import Picture
    from mien_models.versions.recipe import HybridRecipe
    from mien_service.service import Service


def make_version(
    service: "Service",
    kind: "Kind",
    weights: Path | None,
    embedder: "NetworkName | Path | None",
    people: Path | None,
) -> "Arrays":
    from mien_service.operations.building import build, gather, operators_installation

    settings = service.settings.model_copy(update={"weights_dir": weights} if weights else {})
    with operators_installation(service) as reporter:
        with progress_bar(transient=True) as bar:
            task = bar.add_task("Fetching the networks (kB)")

            def show(received: int, total: int) -> None:
                reporter.on_progress(received, total)
                bar.update(task, completed=received // 1000, total=total // 1000)

            gathered = gather(settings, kind, embedder, show)
        if gathered.failure and (gathered.embedder or kind != "hybrid"):
            click.echo(printable(gathered.failure), err=True)
        reporter.status.stage = "building"
        return _hybrid(gathered.recipe, people) if kind == "hybrid" else build(kind, gathered)


def _hybrid(recipe: "HybridRecipe", people: Path | None) -> "Arrays":
    from mien_models.bundle.components import pack
    from mien_models.versions.building import build_hybrid

    click.echo("Testing and calibrating the embedder.", err=True)
    pipeline = build_hybrid(recipe, _pictures(people) if people else None)
    for note in pipeline.card.notes.splitlines()[1:]:
        click.echo(note)
    return pack(pipeline)


def _pictures(folder: Path) -> Iterator[tuple[str, "Picture"]]:
    from mien_service.cli.pictures import load_picture

    files = [(person, file) for person, own in photos_by_person(folder).items() for file in own]
    with progress_bar() as bar:
        for person, file in bar.track(files, description="Reading photos"):
            yield person, load_picture(file, colour=True)
