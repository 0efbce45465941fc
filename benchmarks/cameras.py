"""Photos as cameras take them: turned, mirrored, with a small face in a large frame, or with none.

    python -m benchmarks.cameras DATA [--faceless FOLDER] [--weights FOLDER [--embedder FILE]]

Everybody in `muct` is enrolled, and a fixed sample of its probes and strangers comes without hints.
`benchmarks/faceless.py` gathers the faceless pictures. They are also tiled into 4K frames.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.readings import MUCT_FACE
from benchmarks.targets import Targets, embedder_option, load_model, weights_option
from mien_models.arrays import Pixels
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.imaging.photo import DecodedPhoto
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import PhotoFile
from mien_service.images import Photo, encode_jpeg

PROBES, STRANGERS = 60, 120
MOST_LOST = {"flexible": 0.1, "hybrid": 0.03}
MOST_ANIMALS = 3
"""YuNet takes a few animals' faces for people's."""
TILE, TILES = (640, 432), (6, 5)

Camera = Callable[[Pixels, np.random.Generator], Photo | DecodedPhoto]


def in_frame(width: int, height: int) -> Camera:
    def take(pixels: Pixels, rng: np.random.Generator) -> Photo:
        zoom = rng.uniform(60, 120) / MUCT_FACE
        small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        frame = np.full((height, width, 3), 110, np.uint8)
        top, left = rng.integers(np.subtract(frame.shape[:2], small.shape[:2]))
        frame[top : top + small.shape[0], left : left + small.shape[1]] = small
        return Photo(encode_jpeg(frame, 90))

    return take


CAMERAS: dict[str, Camera] = {
    "plain": lambda pixels, _: DecodedPhoto(pixels),
    "turned": lambda pixels, rng: DecodedPhoto(np.rot90(pixels, rng.integers(1, 4)).copy()),
    "mirrored": lambda pixels, _: DecodedPhoto(cv2.flip(pixels, 1)),
    "1080p": in_frame(1920, 1080),
    "4K": in_frame(3840, 2160),
}


def measure(model: Pipeline, trials: list[Trial]) -> dict[str, Figures]:
    def sample(role: str, count: int) -> list[Trial]:
        own = [replace(trial, nose=None) for trial in trials if trial.role == role]
        return [own[i] for i in np.random.default_rng(0).permutation(len(own))[:count]]

    enrolled = [runner.read(model, t, PhotoFile(t.image)) for t in trials if t.role == "enrol"]
    index = SubjectIndex.of(model.matcher, runner.enrol(model, enrolled))
    figures = {}
    for name, take in CAMERAS.items():
        rng = np.random.default_rng(0)
        visitors = sample("probe", PROBES) + sample("stranger", STRANGERS * (name == "turned"))
        readings = [runner.read(model, t, take(PhotoFile(t.image).decode(), rng)) for t in visitors]
        figures[name] = Figures.of(runner.identify(model, index, readings, Search()))
    return figures


def faceless_photos(folder: Path) -> Iterator[tuple[Path, Photo]]:
    files = sorted(folder.glob("*.jpg"))
    yield from ((file, PhotoFile(file)) for file in files)
    columns, rows = TILES
    for start in range(0, len(files) - columns * rows + 1, 3 * columns * rows):
        own = files[start : start + columns * rows]
        tiles = [cv2.resize(PhotoFile(file).decode(), TILE) for file in own]
        frame = np.vstack([np.hstack(tiles[row::rows]) for row in range(rows)])
        yield Path(f"4K frame from {own[0].name}"), Photo(encode_jpeg(frame, 90))


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--faceless", type=FOLDER, help="Pictures that show no face.")
@weights_option
@embedder_option
def main(data: Path, faceless: Path | None, weights: Path | None, embedder: Path | None) -> None:
    model = load_model(weights, embedder)
    with threadpool_limits(1), Targets() as targets:
        figures = measure(model, read_protocol(data / "protocols/muct.csv"))
        print_table(["Probes", "% missed"], ([k, percent(f.missed)] for k, f in figures.items()))
        for name, each in figures.items():
            lost = each.missed - figures["plain"].missed
            targets.at_most(f"{name}, missed beyond plain", lost, MOST_LOST[model.card.kind])
        named = round(figures["turned"].strangers_named * STRANGERS)
        print(f"Turned strangers named: {named} of {STRANGERS}")
        targets.at_most("turned strangers named", named, 0)
        if faceless:
            refusals = {
                file.name: runner.read(model, Trial("enrol", "", file), photo).refusal
                for file, photo in faceless_photos(faceless)
            }
            enrolled = [name for name, refusal in refusals.items() if refusal is None]
            print(f"Faceless photos enrolled: {len(enrolled)} of {len(refusals)}", *enrolled)
            targets.at_most("faceless photos enrolled", len(enrolled), MOST_ANIMALS * bool(weights))


if __name__ == "__main__":
    main()
