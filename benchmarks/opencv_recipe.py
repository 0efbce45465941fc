"""The peer: OpenCV's own face recognition, on the same networks as hybrid.

    python -m benchmarks.opencv_recipe DATA --weights FOLDER --embedder FILE

It has no threshold of its own, so it is given the best one in hindsight.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.targets import embedder_option, weights_option
from mien_models.evaluation.figures import Figures, TrialResult, fnir_at, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.networks.embedder import unit
from mien_models.networks.weights import SFACE, YUNET
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER

PROTOCOLS = ("lfw-one", "cfp-one", "lfw", "muct-covered", "mfr2", "cmu-sunglasses")
LONGER_SIDE = 640
SCORE_THRESHOLD = 0.6


class Recipe:
    def __init__(self, detector: Path, embedder: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(detector), "", (32, 32), SCORE_THRESHOLD)
        self._recogniser = cv2.FaceRecognizerSF.create(str(embedder), "")
        self.embed = cache(self._embed)

    def _embed(self, file: Path) -> np.ndarray | None:
        """The unit vector of the face that is nearest to the picture's middle."""
        pixels = cv2.imread(str(file))
        zoom = min(1, LONGER_SIDE / max(pixels.shape))
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        self._detector.setInputSize(pixels.shape[1::-1])
        _, faces = self._detector.detect(pixels)
        if faces is None:
            return None
        middle = np.array(pixels.shape[1::-1]) / 2
        offsets = np.linalg.norm(faces[:, :2] + faces[:, 2:4] / 2 - middle, axis=1)
        chip = self._recogniser.alignCrop(pixels, faces[offsets.argmin()])
        return unit(self._recogniser.feature(chip).ravel())

    def answer(self, trials: list[Trial]) -> list[TrialResult]:
        """By the cosine to each person's mean."""
        people = defaultdict(list)
        for trial in trials:
            if trial.role == "enrol" and (vector := self.embed(trial.image)) is not None:
                people[trial.subject].append(vector)
        names, means = np.array(list(people)), unit(np.array(list(map(sum, people.values()))))

        def outcome(trial: Trial) -> TrialResult:
            if (vector := self.embed(trial.image)) is None:
                return TrialResult(trial)
            cosines = means @ vector
            return TrialResult(trial, tuple(names[np.argsort(-cosines)[:3]]), float(cosines.max()))

        return [outcome(trial) for trial in trials if trial.role != "enrol"]


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
def main(data: Path, weights: Path, embedder: Path | None) -> None:
    cv2.setNumThreads(1)
    recipe, rows = Recipe(weights / YUNET.name, embedder or weights / SFACE.name), []
    for name in PROTOCOLS:
        outcomes = recipe.answer(read_protocol(data / "protocols" / f"{name}.csv"))
        shares = Figures.of(outcomes).rank_1, fnir_at(outcomes, 0.01), fnir_at(outcomes, 0.001)
        rows.append([name, *map(percent, shares)])
    print_table(["Percent", "Rank 1", "FNIR at 1%", "FNIR at 0.1%"], rows)


if __name__ == "__main__":
    main()
