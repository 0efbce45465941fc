"""Hybrid's errors by the London set's self-reported groups, and on NUAA from day to day.

    python -m benchmarks.groups DATA --weights FOLDER [--embedder FILE] [--cache FOLDER]

A person enrols their neutral front photo alone, and comes with their five other photos. The faces
that calibrate an embedder are averages of London's people, so they are not wholly unseen.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.calibration_faces import london_groups
from benchmarks.readings import Reader, with_reader
from benchmarks.targets import Targets
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, TrialResult, percent
from mien_models.evaluation.protocol import Trial
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline
from mien_models.tables import read_table
from mien_service.cli.folders import photos_in
from mien_service.cli.output import print_table

MOST_FALSE = 0.003
MOST_BEHIND = 0.03
"""How many more of a group may be missed than of the best."""
FRAME_STEP = 3
MOST_ALONE = 25
"""Of a group, so many are enrolled alone in turn."""


def answer(model: Pipeline, readings: list[runner.Reading], alone: bool) -> list[TrialResult]:
    """With each person enrolled `alone`, or else with everybody, and everybody but each person."""
    subjects = runner.enrol(model, readings)
    visits = [reading for reading in readings if reading.trial.role == "probe"]

    def against(names: set[str], visitors: list[runner.Reading]) -> list[TrialResult]:
        index = SubjectIndex.of(model.matcher, {name: subjects[name] for name in names})
        cast = [
            r if r.trial.subject in names else replace(r, trial=replace(r.trial, role="stranger"))
            for r in visitors
        ]
        return runner.identify(model, index, cast, Search())

    if alone:
        return [each for name in list(subjects)[:MOST_ALONE] for each in against({name}, visits)]
    outcomes = runner.identify(model, SubjectIndex.of(model.matcher, subjects), visits, Search())
    for name in subjects:
        outcomes += against(set(subjects) - {name}, [r for r in visits if r.trial.subject == name])
    return outcomes


def london_trials(data: Path, people: set[str]) -> list[Trial]:
    return [
        Trial("enrol" if photo.parent.name == "neutral_front" else "probe", photo.name[:3], photo)
        for photo in photos_in(data / "london")
        if photo.name[:3] in people
    ]


def nuaa_trials(data: Path) -> list[Trial]:
    """A person enrols one frame of their first day, and comes on the later ones."""
    runs = read_table(data / "nuaa/runs.csv", ["kind", "subject", "session", "folder"])
    first_day, trials = {}, []
    for run in sorted(runs, key=lambda run: run["session"]):
        name, frames = run["subject"], photos_in(run.path("folder"))
        if run["kind"] == "live" and name not in first_day:
            first_day[name] = run["session"]
            trials.append(Trial("enrol", name, frames[0]))
        elif run["kind"] == "live" and run["session"] != first_day[name]:
            trials += [Trial("probe", name, frame) for frame in frames[::FRAME_STEP]]
    return trials


@click.command(help=__doc__)
@with_reader
def main(reader: Reader) -> None:
    data, model = reader.data, reader.model
    reported = london_groups(data)
    groups = defaultdict(set)
    for person, own in reported.items():
        for group in own:
            groups[group].add(person)
    groups = {name: people for name, people in sorted(groups.items()) if len(people) > 1}

    readings, outcomes = reader.read(london_trials(data, set(reported))), {}
    for group, people in groups.items():
        own = [reading for reading in readings if reading.trial.subject in people]
        outcomes |= {(group, alone): answer(model, own, alone) for alone in (True, False)}
    nuaa = reader.read(nuaa_trials(data))
    outcomes |= {("nuaa, later days", alone): answer(model, nuaa, alone) for alone in (True, False)}

    figures = {row: Figures.of(own) for row, own in outcomes.items()}
    print_table(
        ["Group", "Enrolled", "Strangers' trials", "% named", "Probes", "% missed"],
        (
            [
                group,
                "alone" if alone else "together",
                each.strangers,
                percent(each.strangers_named, 2),
                each.probes,
                percent(each.missed),
            ]
            for (group, alone), each in figures.items()
        ),
    )
    with Targets() as targets:
        for (group, alone), each in figures.items():
            if group in groups:
                best = min(figures[other, alone].missed for other in groups)
                targets.at_most(f"{group}: strangers named", each.strangers_named, MOST_FALSE)
                targets.at_most(f"{group}: missed", each.missed, best + MOST_BEHIND)


if __name__ == "__main__":
    main()
