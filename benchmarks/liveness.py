"""Hybrid's liveness check on single frames: printed photos, people, and the London set's groups.

    python -m benchmarks.liveness DATA --weights FOLDER

Every other person is in half A, and the rest are in half B.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.calibration_faces import london_groups
from benchmarks.targets import Targets, embedder_option, load_model, weights_option
from mien_models.arrays import Pixels
from mien_models.detection.detections import FaceQuery
from mien_models.evaluation.figures import percent
from mien_models.pipeline import Pipeline
from mien_service.cli.folders import photos_in
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.images import Photo, encode_jpeg

LEAST_LIVE = 0.98
MOST_BEHIND = 0.05
"""By how much less often one group may be called live than another."""
CHANGED_STEP = 4
"""One frame in so many is also judged after each change."""
VERDICTS = "live", "unsure", "spoof", "no face"

CHANGES: dict[str, Callable[[Pixels], Pixels]] = {
    "a third of the size": lambda p: cv2.resize(p, None, None, 1 / 3, 1 / 3, cv2.INTER_AREA),
    "a quarter as bright": lambda p: p // 4,
    "an eighth as bright": lambda p: p // 8,
    "a quarter as bright, noise of 8": lambda p: noisy(p // 4, 8),
    "half as bright, noise of 8": lambda p: noisy(p // 2, 8),
    "half as bright, noise of 16": lambda p: noisy(p // 2, 16),
    "blurred": lambda p: cv2.GaussianBlur(p, (0, 0), 3),
    "grey": lambda p: np.dstack([cv2.cvtColor(p, cv2.COLOR_RGB2GRAY)] * 3),
}


def noisy(pixels: Pixels, deviation: float) -> Pixels:
    noise = np.empty(pixels.shape, np.int16)
    cv2.randn(noise, (0,) * 3, (deviation,) * 3)
    return cv2.add(pixels, noise, dtype=cv2.CV_8U)


def verdict(model: Pipeline, data: bytes) -> str:
    found = model.detect(Photo(data), FaceQuery(), or_none=True)
    if not found.faces:
        return "no face"
    return model.liveness.judge([model.liveness.measure(found.picture, found.faces[0])]).liveness


def by_person(
    model: Pipeline, files: Iterable[Path], person: Callable[[Path], str]
) -> dict[str, Counter[str]]:
    counts = defaultdict(Counter)
    for file in files:
        counts[person(file)][verdict(model, file.read_bytes())] += 1
    return dict(sorted(counts.items()))


def total(counts: Iterable[Counter[str]]) -> Counter[str]:
    return sum(counts, Counter())


def share(counts: Counter[str], which: str = "live") -> float:
    return counts[which] / counts.total()


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
def main(data: Path, weights: Path, embedder: Path | None) -> None:
    model = load_model(weights, embedder)
    if model.liveness is None:
        raise click.UsageError("--weights must name a folder with the liveness graphs.")
    nuaa = {"nuaa prints": data / "nuaa/print", "nuaa people": data / "nuaa/live"}
    sets = {
        name: by_person(model, photos_in(folder), lambda file: file.parent.name.split("_")[0])
        for name, folder in nuaa.items()
    }
    sets["muct"] = by_person(model, photos_in(data / "muct"), lambda file: file.name[:4])
    sets["london"] = by_person(model, photos_in(data / "london"), lambda file: file.name[:3])

    rows = {}
    for name, people in sets.items():
        counts = list(people.values())
        rows |= {f"{name}, half A": total(counts[::2]), f"{name}, half B": total(counts[1::2])}
    members = defaultdict(list)
    for person, own in london_groups(data).items():
        for group in own:
            members[group].append(sets["london"][person])
    groups = {name: total(own) for name, own in sorted(members.items()) if len(own) > 1}
    rows |= {f"london, {name}": counts for name, counts in groups.items()}
    for name, folder in nuaa.items():
        frames = [Photo(f.read_bytes()).decode()[0] for f in photos_in(folder)[::CHANGED_STEP]]
        for change, changed in CHANGES.items():
            photos = (encode_jpeg(changed(frame), 90) for frame in frames)
            rows[f"{name}, {change}"] = Counter(verdict(model, photo) for photo in photos)

    print_table(
        ["Photos", "Count", *(f"% {each}" for each in VERDICTS)],
        (
            [name, counts.total(), *(percent(share(counts, each)) for each in VERDICTS)]
            for name, counts in rows.items()
        ),
    )
    with Targets() as targets:
        for name, counts in rows.items():
            if name.startswith("nuaa prints"):
                targets.at_most(f"{name}: called live", counts["live"], 0)
        targets.at_least("muct: called live", share(total(sets["muct"].values())), LEAST_LIVE)
        best = max(map(share, groups.values()))
        for name, counts in groups.items():
            targets.at_least(f"london, {name}: called live", share(counts), best - MOST_BEHIND)


if __name__ == "__main__":
    main()
