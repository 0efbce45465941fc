"""How many strangers are named, by the size of the collection and in hard conditions.

    python -m benchmarks.strangers DATA [--weights FOLDER [--embedder FILE]] [--cache FOLDER]

A smaller collection is a random group, to which everybody else is a stranger. The stranger model
was fitted on the people whose name has an even CRC-32; the last rows give both halves.
"""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace

import click
import numpy as np
from scipy.stats import poisson

from benchmarks.readings import DEGRADATIONS, Reader, with_reader
from benchmarks.targets import Targets
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, TrialResult, percent
from mien_models.evaluation.protocol import Trial
from mien_models.matching.decision import DEFAULT_MAX_FPIR
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline
from mien_models.tables import read_table
from mien_service.cli.output import print_table

POOLED = ("orl", "muct", "muct-covered", "lfw")
ONE_PHOTO = ("cfp-one", "cacd-one")
"""These join the pool for a version with an embedder."""
SIZES = (1, 3, 30, None)
STRANGERS_TRIALS = 2000
"""For each row and size, strangers try up to ten groups, until there are so many trials."""
ROW_BOUND = 0.003


def is_fitted_on(trial: Trial) -> bool:
    return zlib.crc32(trial.subject.encode()) % 2 == 0


def most_named(strangers: int) -> float:
    """The share that the promised rate exceeds by chance in one sample of a hundred."""
    return float(poisson.ppf(0.99, DEFAULT_MAX_FPIR * strangers)) / strangers


def read_rows(reader: Reader, pooled: tuple[str, ...]) -> dict[str, list[runner.Reading]]:
    rows = {name: reader.read(reader.trials(name)) for name in pooled}
    for name in ("muct", "lfw"):
        rows[f"{name}, one photo each"] = first_photos(rows[name])
    singles = [reading.trial for reading in rows["muct, one photo each"]]
    fewer = [trial for n, trial in enumerate(singles) if trial.role == "enrol" or n % 4 == 0]
    for degradation in DEGRADATIONS:
        rows[f"muct, one photo each, all {degradation}"] = reader.read(fewer, degradation)
    for cover in ("mask", "sunglasses"):
        rows[f"muct, all in one {cover}"] = reader.read(same_cover(reader, cover))
    return rows


def groups_of(names: list[str], size: int | None) -> Iterator[list[str]]:
    """Everybody, or else disjoint random groups."""
    names = np.random.default_rng(0).permutation(names).tolist()
    size = min(size or len(names), len(names))
    return (names[start : start + size] for start in range(0, len(names) - size + 1, size))


def answer(
    model: Pipeline,
    subjects: dict[str, list[bytes]],
    readings: list[runner.Reading],
    size: int | None,
    cues: list[str] | None = None,
) -> list[TrialResult]:
    """Against each of the `groups_of` that size."""
    comers, outcomes = [r for r in readings if r.trial.role != "enrol"], []
    as_strangers = [replace(r, trial=replace(r.trial, role="stranger")) for r in comers]
    tried = min(10, math.ceil(STRANGERS_TRIALS / len(comers)))
    for number, names in enumerate(groups_of(list(subjects), size)):
        group = {name: subjects[name] for name in names}
        visitors = [r for r in comers if r.trial.subject in group]
        if number < tried:
            visitors += [r for r in as_strangers if r.trial.subject not in group]
        if visitors:
            index = SubjectIndex.of(model.matcher, group)
            outcomes += runner.identify(model, index, visitors, Search(cues=cues))
    return outcomes


def first_photos(readings: list[runner.Reading]) -> list[runner.Reading]:
    first = {r.trial.subject: r for r in reversed(readings) if r.trial.role == "enrol"}
    return [*first.values(), *(r for r in readings if r.trial.role != "enrol")]


def same_cover(reader: Reader, cover: str) -> list[Trial]:
    """Half of the people enrol under a cover, and the others come wearing the same."""
    rows = read_table(reader.data / "muct-covered/covers.csv", ["image", "cover"])
    wearing = {row.path("image").resolve() for row in rows if row["cover"] == cover}
    trials = [trial for trial in reader.trials("muct-covered") if trial.image.resolve() in wearing]
    return [replace(t, role="enrol" if int(t.subject) % 2 else "stranger") for t in trials]


@click.command(help=__doc__)
@with_reader
def main(reader: Reader) -> None:
    model = reader.model
    names = POOLED + ONE_PHOTO * (model.card.kind == "hybrid")
    rows = read_rows(reader, names)

    def by_size(
        own: list[runner.Reading], cues: list[str] | None = None
    ) -> list[list[TrialResult]]:
        subjects = runner.enrol(model, own)
        return [answer(model, subjects, own, size, cues) for size in SIZES]

    table = {name: by_size(own) for name, own in rows.items()}
    if reader.on_yunet:
        table["muct, every cue"] = by_size(rows["muct"], list(model.card.cues))
    elif model.card.kind == "flexible":
        table |= {f"muct, {cue} alone": by_size(rows["muct"], [cue]) for cue in model.card.cues}
    table["pooled"] = [[o for name in names for o in table[name][i]] for i in range(len(SIZES))]
    for fitted, half in ((True, "pooled, fitted half"), (False, "pooled, other half")):
        table[half] = [[o for o in n if is_fitted_on(o.trial) == fitted] for n in table["pooled"]]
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
        for name, row in figures.items():
            for size, each in zip(sizes, row, strict=True):
                bound = max(most_named(each.strangers), ROW_BOUND * (not name.startswith("pooled")))
                targets.at_most(f"{name}, {size}", each.strangers_named, bound)
        alone, *_, everybody = figures["pooled"]
        targets.at_most("pooled, missed with one enrolled", alone.missed, everybody.missed + 0.05)


if __name__ == "__main__":
    main()
