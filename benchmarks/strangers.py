"""How many strangers are named, by the size of the collection and in hard conditions.

    python -m benchmarks.strangers DATA [--weights FOLDER]

A smaller collection is drawn at random, many times over. Everybody outside it is a stranger.
The calibration's constants were fitted on the people whose name has an even CRC-32; the last table
gives both halves.
"""

import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.targets import Targets, load_model, weights_option
from mien_models.arrays import to_pixels
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, Outcome, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.imaging.picture import Picture
from mien_models.matching.fusion import Matcher
from mien_models.pipeline import Pipeline
from mien_models.tables import read_table
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import load_picture

PROTOCOLS = ("orl", "muct", "muct-covered", "lfw")
SIZES = (1, 3, 30, None)
MUCT_FACE = 190
SPOILERS: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "small": (80 / MUCT_FACE, lambda pixels: pixels),
    "tiny": (42 / MUCT_FACE, lambda pixels: pixels),
    "dark": (
        1,
        lambda p: to_pixels(p * 22.0 / p.mean() + np.random.default_rng(0).normal(0, 2, p.shape)),
    ),
    "blurred": (1, lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 0.02 * MUCT_FACE)),
}


def read_all(model: Pipeline, trials: list[Trial], spoiler: str = "") -> list[runner.Reading]:
    def read(trial: Trial) -> runner.Reading:
        picture = load_picture(trial.image, model.encoder.needs_colour)
        if spoiler:
            zoom, spoil = SPOILERS[spoiler]
            small = cv2.resize(picture.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            picture = Picture(spoil(small))
            trial = replace(trial, nose=(trial.nose[0] * zoom, trial.nose[1] * zoom))
        return runner.read(model, trial, picture)

    return [read(trial) for trial in trials]


def answer(
    matcher: Matcher,
    gallery: dict[str, np.ndarray],
    readings: list[runner.Reading],
    size: int | None,
    cues: list[str] | None = None,
) -> list[Outcome]:
    """Against everybody, or against each of up to ten disjoint groups of `size`."""
    names = np.random.default_rng(0).permutation(list(gallery)).tolist()
    size = min(size or len(names), len(names))
    outcomes = []
    for start in range(0, len(names) - size + 1, size)[:10]:
        group = {name: gallery[name] for name in names[start : start + size]}
        outcomes += [
            o if o.trial.subject in group else replace(o, trial=replace(o.trial, role="stranger"))
            for o in runner.identify(matcher, group, readings, cues)
        ]
    return outcomes


def first_photos(readings: list[runner.Reading]) -> list[runner.Reading]:
    first = {r.trial.subject: r for r in reversed(readings) if r.trial.role == "enrol"}
    return [*first.values(), *(r for r in readings if r.trial.role != "enrol")]


def swapped(trials: list[Trial]) -> list[Trial]:
    """The strangers enrol, and the others come as strangers."""
    return [replace(t, role="enrol" if t.role == "stranger" else "stranger") for t in trials]


def same_cover(data: Path, cover: str) -> list[Trial]:
    """Half of the people enrol under a cover, and the others come wearing the same."""
    rows = read_table(data / "muct-covered/covers.csv", ["image", "cover"])
    wearing = {row.path("image").resolve() for row in rows if row["cover"] == cover}
    trials = read_protocol(data / "protocols/muct-covered.csv")
    trials = [trial for trial in trials if trial.image.resolve() in wearing]
    return [replace(t, role="enrol" if int(t.subject) % 2 else "stranger") for t in trials]


def cell(outcomes: list[Outcome]) -> str:
    figures = Figures.of(outcomes)
    missed = percent(figures.missed) if figures.probes else "-"
    return f"{percent(figures.strangers_named, 2)} / {missed}"


@click.command()
@click.argument("data", type=FOLDER)
@weights_option
def main(data: Path, weights: Path | None) -> None:
    model = load_model(weights)
    trials = {name: read_protocol(data / "protocols" / f"{name}.csv") for name in PROTOCOLS}
    readings = {name: read_all(model, trials[name]) for name in PROTOCOLS}
    muct = readings["muct"]
    readings["muct, one photo each"] = first_photos(muct)
    for spoiler in ("tiny", "dark", "blurred"):
        readings[f"muct, all {spoiler}"] = read_all(model, trials["muct"], spoiler)
    albums = [trial for trial in swapped(trials["muct"]) if trial.role == "enrol"]
    readings["muct, fifty photos each"] = [
        *(reading for spoiler in ("", *SPOILERS) for reading in read_all(model, albums, spoiler)),
        *(
            replace(r, trial=replace(r.trial, role="stranger"))
            for r in muct
            if r.trial.role == "probe"
        ),
    ]
    readings["lfw, its strangers enrolled"] = read_all(model, swapped(trials["lfw"]))
    for cover in ("mask", "sunglasses"):
        readings[f"muct, all in one {cover}"] = read_all(model, same_cover(data, cover))

    def by_size(own: list[runner.Reading], cues: list[str] | None = None) -> list[list[Outcome]]:
        gallery, _ = runner.enrol(model.matcher, own)
        return [answer(model.matcher, gallery, own, size, cues) for size in SIZES]

    table = {name: by_size(own) for name, own in readings.items()}
    table |= {f"muct, {cue} alone": by_size(muct, [cue]) for cue in model.card.cues}
    pooled = [[o for name in PROTOCOLS for o in table[name][i]] for i in range(len(SIZES))]
    table["pooled"] = pooled
    for parity, half in enumerate(("pooled, calibrating half", "pooled, other half")):
        table[half] = [
            [o for o in outcomes if zlib.crc32(o.trial.subject.encode()) % 2 == parity]
            for outcomes in pooled
        ]

    sizes = [f"{size or 'All'} enrolled" for size in SIZES]
    rows = ([name, *map(cell, row)] for name, row in table.items())
    print_table(["% strangers named / % missed", *sizes], rows)
    print("Strangers' trials, pooled:", *(Figures.of(outcomes).strangers for outcomes in pooled))
    with Targets() as targets:
        for name, row in table.items():
            for size, outcomes in zip(sizes, row, strict=True):
                bound = 0.003 if name == "pooled" else 0.01
                targets.at_most(f"{name}, {size}", Figures.of(outcomes).strangers_named, bound)


if __name__ == "__main__":
    main()
