"""How many strangers are named, by the size of the collection and in hard conditions.

    python -m benchmarks.strangers DATA [--weights FOLDER [--embedder FILE]]

A smaller collection is a random group, to which everybody else is a stranger. The scalars that
were set on these photos were set on the people whose name has an even CRC-32; the last rows give
both halves.
"""

import math
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.targets import Targets, embedder_option, load_model, weights_option
from mien_models.arrays import to_pixels
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, Outcome, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.imaging.photo import DecodedPhoto
from mien_models.matching.decision import DEFAULT_MAX_FPIR
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline
from mien_models.tables import read_table
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import PhotoFile

POOLED = ("orl", "muct", "muct-covered", "lfw", "cfp-one")
SIZES = (1, 3, 30, None)
STRANGERS_TRIALS = 5000
"""For each row and size, strangers try up to ten groups, until there are so many trials."""
ROW_BOUND = 0.003
MUCT_FACE = 190
DEGRADATIONS: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "small": (80 / MUCT_FACE, lambda pixels: pixels),
    "tiny": (42 / MUCT_FACE, lambda pixels: pixels),
    "dark": (
        1,
        lambda p: to_pixels(p * 22.0 / p.mean() + np.random.default_rng(0).normal(0, 2, p.shape)),
    ),
    "blurred": (1, lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 0.02 * MUCT_FACE)),
}


def read_rows(
    model: Pipeline, data: Path, pooled_only: bool = False
) -> dict[str, list[runner.Reading]]:
    @cache
    def read(trial: Trial, degradation: str) -> runner.Reading:
        photo = PhotoFile(trial.image)
        if not degradation:
            return runner.read(model, trial, photo)
        zoom, degrade = DEGRADATIONS[degradation]
        pixels, _ = photo.decode(colour=model.encoder.needs_colour)
        small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        moved = replace(trial, nose=(trial.nose[0] * zoom, trial.nose[1] * zoom))
        return runner.read(model, moved, DecodedPhoto(degrade(small)))

    def read_all(trials: list[Trial], degradation: str = "") -> list[runner.Reading]:
        def one(trial: Trial) -> runner.Reading:
            role = "enrol" if trial.role == "enrol" else "probe"
            return replace(read(replace(trial, role=role), degradation), trial=trial)

        with threadpool_limits(1), ThreadPoolExecutor(2) as pool:
            return list(pool.map(one, trials))

    trials = {name: read_protocol(data / "protocols" / f"{name}.csv") for name in POOLED}
    rows = {name: read_all(own) for name, own in trials.items()}
    for name in ("muct", "lfw"):
        rows[f"{name}, one photo each"] = first_photos(rows[name])
    if pooled_only:
        return rows
    for degradation in ("tiny", "dark", "blurred"):
        rows[f"muct, all {degradation}"] = read_all(trials["muct"], degradation)
    albums = [trial for trial in swapped(trials["muct"]) if trial.role == "enrol"]
    rows["muct, fifty photos each"] = [
        *(reading for each in ("", *DEGRADATIONS) for reading in read_all(albums, each)),
        *read_all(swapped([trial for trial in trials["muct"] if trial.role == "probe"])),
    ]
    rows["lfw, its strangers enrolled"] = read_all(swapped(trials["lfw"]))
    for cover in ("mask", "sunglasses"):
        rows[f"muct, all in one {cover}"] = read_all(same_cover(data, cover))
    return rows


def answer(
    model: Pipeline,
    subjects: dict[str, list[bytes]],
    readings: list[runner.Reading],
    size: int | None,
    cues: list[str] | None = None,
) -> list[Outcome]:
    """Against everybody, or against each disjoint group of `size`."""
    names = np.random.default_rng(0).permutation(list(subjects)).tolist()
    size = min(size or len(names), len(names))
    comers, outcomes = [r for r in readings if r.trial.role != "enrol"], []
    groups = min(10, math.ceil(STRANGERS_TRIALS / len(comers)))
    for number, start in enumerate(range(0, len(names) - size + 1, size)):
        group = {name: subjects[name] for name in names[start : start + size]}
        visitors = [
            r if r.trial.subject in group else replace(r, trial=replace(r.trial, role="stranger"))
            for r in comers
            if number < groups or r.trial.subject in group
        ]
        if visitors:
            index = SubjectIndex.of(model.matcher, group)
            outcomes += runner.identify(model, index, visitors, Search(cues=cues))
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


def report(model: Pipeline, rows: dict[str, list[runner.Reading]], pooled_only: bool) -> None:
    def by_size(own: list[runner.Reading], cues: list[str] | None = None) -> list[list[Outcome]]:
        subjects = runner.enrol(model, own)
        return [answer(model, subjects, own, size, cues) for size in SIZES]

    table = {name: by_size(own) for name, own in rows.items()}
    table |= {f"muct, {cue} alone": by_size(rows["muct"], [cue]) for cue in model.card.cues}
    pooled = [[o for name in POOLED for o in table[name][i]] for i in range(len(SIZES))]
    table["pooled"] = pooled
    for parity, half in enumerate(("pooled, calibrating half", "pooled, other half")):
        table[half] = [
            [o for o in outcomes if zlib.crc32(o.trial.subject.encode()) % 2 == parity]
            for outcomes in pooled
        ]
    figures = {name: list(map(Figures.of, row)) for name, row in table.items()}

    sizes = [f"{size or 'All'} enrolled" for size in SIZES]
    print_table(
        ["% strangers named", *sizes, *(f"% missed, {size or 'all'}" for size in SIZES)],
        (
            [
                name,
                *(percent(each.strangers_named, 2) for each in row),
                *(percent(each.missed) if each.probes else "" for each in row),
            ]
            for name, row in figures.items()
        ),
    )
    print("Strangers' trials, pooled:", *(each.strangers for each in figures["pooled"]))
    with Targets() as targets:
        for name in ["pooled"] if pooled_only else figures:
            for size, each in zip(sizes, figures[name], strict=True):
                bound = DEFAULT_MAX_FPIR if name == "pooled" else max(ROW_BOUND, 1 / each.strangers)
                targets.at_most(f"{name}, {size}", each.strangers_named, bound)
        alone, *_, everybody = figures["pooled"]
        targets.at_most("pooled, missed with one enrolled", alone.missed, everybody.missed + 0.01)


@click.command()
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
@click.option("--pooled-only", is_flag=True, help="Check only the pooled rate.")
def main(data: Path, weights: Path | None, embedder: Path | None, pooled_only: bool) -> None:
    model = load_model(weights, embedder)
    report(model, read_rows(model, data, pooled_only), pooled_only)


if __name__ == "__main__":
    main()
