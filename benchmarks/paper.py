"""The `paper` version against the figures of Lanitis, Taylor and Cootes, and their Table 2.

    python -m benchmarks.paper DATA

The first table is measured over HTTP. The others run the same pipeline in this process, where
every group can meet everybody outside it. The matcher's constants were set on the people whose
name has an even CRC-32.
"""

import tempfile
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.targets import Targets
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, TrialResult, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.evaluation.results import TABLE_2
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline
from mien_models.versions.loading import load_shipped
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import PhotoFile
from mien_service.client import Client
from tests.support.server import Server

PROTOCOLS = ("muct", "orl")
GROUP = 20
SIZES = (1, 3, GROUP, None)
MOST_GROUPS = 10
HALVES = ("set the constants", "other half")


def groups(trials: list[Trial], size: int | None) -> list[list[str]]:
    """The enrolled people in a fixed random order. The last group is filled up from the first."""
    names = sorted({trial.subject for trial in trials if trial.role == "enrol"})
    size = size or len(names)
    count = min(MOST_GROUPS, -(-len(names) // size))
    return np.resize(np.random.default_rng(0).permutation(names), (count, size)).tolist()


def over_http(server: Server, name: str, trials: list[Trial], size: int | None) -> Figures:
    """A collection for each group. Each photo of a stranger is shown to one of them."""
    every = groups(trials, size)
    strangers = [trial for trial in trials if trial.role == "stranger"]

    def outcomes(number: int) -> list[TrialResult]:
        with Client(server.url, server.key, collection=f"{name}-{size}-{number}") as client:
            for subject in every[number]:
                own = [t for t in trials if (t.role, t.subject) == ("enrol", subject)]
                client.enrol(subject, [t.image for t in own], noses=[t.nose for t in own])
            probes = [t for t in trials if t.role == "probe" and t.subject in every[number]]
            return [identify(client, t) for t in probes + strangers[number :: len(every)]]

    return Figures.of([each for number in range(len(every)) for each in outcomes(number)])


def identify(client: Client, trial: Trial) -> TrialResult:
    answer = client.identify(trial.image, nose=trial.nose)
    ranking = tuple(match.subject for match in answer.matches)
    return TrialResult(trial, ranking, answer.matches[0].score, answer.subject)


def in_process(
    model: Pipeline,
    readings: list[runner.Reading],
    size: int | None,
    cues: tuple[str, ...] | None = None,
) -> list[TrialResult]:
    """With `cues`, only each group's own probes. Without, everybody else comes as a stranger."""
    subjects, outcomes = runner.enrol(model, readings), []
    for group in groups([reading.trial for reading in readings], size):
        index = SubjectIndex.of(model.matcher, {name: subjects[name] for name in group})
        shown = [r for r in readings if not cues or r.trial.subject in group]
        outcomes += [
            o if o.trial.subject in group else replace(o, trial=replace(o.trial, role="stranger"))
            for o in runner.identify(model, index, shown, Search(cues=cues))
        ]
    return outcomes


def half(outcomes: list[TrialResult], parity: int) -> Figures:
    return Figures.of([o for o in outcomes if zlib.crc32(o.trial.subject.encode()) % 2 == parity])


def print_figures(title: str, rows: Iterable[tuple[str, Figures]]) -> None:
    columns = ["Probes", "Rank 1", "Top 3", "Missed", "Misnamed", "Strangers", "Strangers named"]
    print_table(
        [title, *columns],
        (
            [
                label,
                f.probes,
                *map(percent, (f.rank_1, f.top_3, f.missed, f.misnamed)),
                f.strangers,
                percent(f.strangers_named, 2),
            ]
            for label, f in rows
        ),
    )
    print()


def label(name: str, size: int | None) -> str:
    return f"{name}, {size or 'all'} enrolled"


@click.command()
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    trials = {name: read_protocol(data / "protocols" / f"{name}.csv") for name in PROTOCOLS}
    cases = [(name, size) for name in PROTOCOLS for size in SIZES]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        server = Server(folder)
        server.run("models", "add", "paper")
        with server:
            answers = pool.map(lambda c: over_http(server, c[0], trials[c[0]], c[1]), cases)
            model = load_shipped("paper")
            readings = {
                name: [runner.read(model, trial, PhotoFile(trial.image)) for trial in own]
                for name, own in trials.items()
            }
            served = dict(zip(cases, answers, strict=True))
    print_figures("Percent, over HTTP", ((label(*case), served[case]) for case in cases))

    local = {(name, size): in_process(model, readings[name], size) for name, size in cases}
    print_figures(
        "Percent, by halves",
        (
            (f"{label(*case)}, {title}", half(local[case], parity))
            for case in cases
            for parity, title in enumerate(HALVES)
        ),
    )

    def table_2_row(cues: tuple[str, ...]) -> list[str]:
        each = (Figures.of(in_process(model, readings[name], GROUP, cues)) for name in PROTOCOLS)
        return [" + ".join(cues), *(percent(x) for f in each for x in (f.rank_1, f.top_3))]

    columns = [f"{name} {figure}" for name in PROTOCOLS for figure in ("rank 1", "top 3")]
    print_table([f"Table 2, groups of {GROUP}", *columns], map(table_2_row, TABLE_2))

    with Targets() as targets:
        for name in PROTOCOLS:
            targets.at_least(f"{name} rank 1", served[name, GROUP].rank_1, 0.92)
            targets.at_least(f"{name} top 3", served[name, GROUP].top_3, 0.94)
        for case in cases:
            named = Figures.of(local[case]).strangers_named
            targets.at_most(f"{label(*case)}: strangers named", named, 0.003)
            targets.at_most(f"{label(*case)}: missed", served[case].missed, 2 / 3)
        for size in SIZES:
            both = [served[name, size] for name in PROTOCOLS]
            named = np.average(
                [f.strangers_named for f in both], weights=[f.strangers for f in both]
            )
            targets.at_most(f"{label('over HTTP', size)}: strangers named", named, 0.003)


if __name__ == "__main__":
    main()
