"""Making a hybrid version on the command line."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mien_service.cli.folders import photos_by_person
from mien_service.cli.output import progress_bar

if TYPE_CHECKING:
    from mien_models.arrays import Arrays
    from mien_models.bundle.kinds import NetworkName
    from mien_models.imaging.picture import Picture
    from mien_service.settings import Settings
    from mien_service.weights import Progress


def make_hybrid(
    settings: "Settings", embedder: "NetworkName | Path | None", people: Path | None
) -> "Arrays":
    from mien_models.bundle.components import pack
    from mien_models.versions.building import build_hybrid
    from mien_service.operations.hybrid import gather_weights

    with download_bar() as on_progress:
        recipe = gather_weights(settings, embedder, on_progress)
    click.echo("Testing and calibrating the embedder.", err=True)
    pipeline = build_hybrid(recipe, _pictures(people) if people else None)
    for note in pipeline.card.notes.splitlines()[1:]:
        click.echo(note)
    return pack(pipeline)


@contextmanager
def download_bar() -> Iterator["Progress"]:
    """The bar is there only from a download's first byte to its last."""
    with ExitStack() as shown:
        bar = progress_bar()
        task = bar.add_task("Fetching the networks (kB)")

        def show(done: int, total: int) -> None:
            if not bar.live.is_started:
                shown.enter_context(bar)
            bar.update(task, completed=done // 1000, total=total // 1000)
            if done == total:
                shown.close()

        yield show


def _pictures(folder: Path) -> Iterator[tuple[str, "Picture"]]:
    from mien_service.cli.pictures import load_picture

    files = [(person, file) for person, own in photos_by_person(folder).items() for file in own]
    with progress_bar() as bar:
        for person, file in bar.track(files, description="Reading photos"):
            yield person, load_picture(file, colour=True)
