"""Whether a face that `/reconstruct` draws is still recognised as its person.

    python -m benchmarks.reconstruction DATA EMBEDDER.onnx

An outside judge, OpenCV's YuNet and the given embedder, ranks each drawing of a turned face
against one frontal photo of everybody in its set. YuNet's file lies beside the embedder's. A photo
in which Mien finds no face, or a drawing in which YuNet finds none, is an error.
"""

from collections import defaultdict
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.targets import Targets, load_model
from mien_models.arrays import Floats, Pixels
from mien_models.detection.detections import FaceQuery
from mien_models.pipeline import Pipeline
from mien_service.cli.output import print_table
from mien_service.cli.paths import FILE, FOLDER
from mien_service.images import Photo

YUNET = "face_detection_yunet_2023mar.onnx"
LONGER_SIDE = 320
TARGET = 0.9
SETS = {
    "MUCT, side cameras": ("muct/i????a-*.jpg", "muct/i????[bc]-*.jpg"),
    "London, three-quarter": ("london/neutral_front/*.jpg", "london/*_3quarter/*.jpg"),
}
"""The frontal photos and the turned ones."""
OWN_PIXELS = "standardised, the photo's pixels"


class Judge:
    def __init__(self, embedder: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(embedder.with_name(YUNET)), "", (1, 1), 0.6)
        self._recogniser = cv2.FaceRecognizerSF.create(str(embedder), "")

    def embed(self, rgb: Pixels) -> Floats | None:
        """The unit vector of the largest face."""
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        scale = min(1, LONGER_SIDE / max(bgr.shape))
        small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._detector.setInputSize(small.shape[1::-1])
        _, faces = self._detector.detect(small)
        if faces is None:
            return None
        chip = self._recogniser.alignCrop(bgr, faces[faces[:, 2].argmax()] / scale)
        vector = self._recogniser.feature(chip)[0]
        return np.asarray(vector / np.linalg.norm(vector))


def person_of(file: Path) -> str:
    return file.name.removeprefix("i")[:3]


def drawings(model: Pipeline, file: Path, codes: bool) -> dict[str, Pixels | None]:
    """By kind. Each is None if no face is found."""
    found = model.detect(Photo(file.read_bytes()), FaceQuery(), keep=True, or_none=True)
    coder, picture, face = model.coder, found.picture, next(iter(found.faces), None)
    drawn = {OWN_PIXELS: coder.standardise(picture, face) if face else None}
    for length in ("long", "short") if codes else ():
        code = coder.encode(picture, face, length == "long")[0] if face else None
        for mode in ("standardised", "coded"):
            drawn[f"{mode}, {length} code"] = coder.draw(code, mode) if code else None
    return drawn


def ranked_first(
    model: Pipeline, judge: Judge, frontal: list[Path], turned: list[Path], every: int
) -> dict[str, list[bool]]:
    """For each drawing of each kind, whether its own person is first."""
    first = {person_of(file): file for file in reversed(frontal)}
    photos = (Photo(file.read_bytes()).decode() for file in first.values())
    people, gallery = list(first), np.array([judge.embed(photo) for photo in photos])
    outcomes = defaultdict(list)
    for number, file in enumerate(turned):
        for kind, pixels in drawings(model, file, codes=number % every == 0).items():
            vector = None if pixels is None else judge.embed(pixels)
            named = None if vector is None else people[(gallery @ vector).argmax()]
            outcomes[kind].append(named == person_of(file))
    return outcomes


@click.command()
@click.argument("data", type=FOLDER)
@click.argument("embedder", type=FILE)
@click.option(
    "--every", type=click.IntRange(1), default=5, help="Draw the codes of every nth photo."
)
def main(data: Path, embedder: Path, every: int) -> None:
    cv2.setNumThreads(1)
    model, judge, rows = load_model(), Judge(embedder), []
    with Targets() as targets:
        for name, patterns in SETS.items():
            frontal, turned = (sorted(data.glob(pattern)) for pattern in patterns)
            outcomes = ranked_first(model, judge, frontal, turned, every)
            for kind, right in outcomes.items():
                rows.append((name, kind, sum(right), len(right), f"{np.mean(right):.1%}"))
            targets.at_least(f"{name}, {OWN_PIXELS}", float(np.mean(outcomes[OWN_PIXELS])), TARGET)
        print_table(["Photos", "Drawing", "First", "Of", "Rank 1"], rows)


if __name__ == "__main__":
    main()
