"""Gathering what a hybrid version is made from."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mien_service.cli.folders import photos_by_person
from mien_service.cli.output import progress_bar

if TYPE_CHECKING:
    from mien_models.arrays import Arrays
    from mien_models.imaging.picture import Picture
    from mien_service.operations.call import Call


def build_hybrid(
    call: "Call", weights: Path | None, embedder: Path | None, people: Path | None
) -> "Arrays":
    from importlib.util import find_spec

    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise click.ClickException("Install Mien's `hybrid` extra first: pip install '.[hybrid]'")
    from mien_models.versions.hybrid import with_dlib, with_embedder
    from mien_service.weights import fetch_weights

    if embedder and people:
        return with_embedder(embedder.read_bytes(), _pictures(people))
    settings = call.service.settings
    if weights is None:
        weights = settings.weights_dir or settings.data_dir / "weights"
        with progress_bar() as bar:
            task = bar.add_task("Fetching dlib's weights")
            fetch_weights(
                weights, lambda done, total: bar.update(task, completed=done, total=total)
            )
    return with_dlib(weights)


def _pictures(folder: Path) -> Iterator[tuple[str, "Picture"]]:
    from mien_service.cli.pictures import load_picture

    files = [(person, file) for person, own in photos_by_person(folder).items() for file in own]
    with progress_bar() as bar:
        for person, file in bar.track(files, description="Calibrating"):
            yield person, load_picture(file, colour=True)
