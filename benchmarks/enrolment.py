"""How well enrolment keeps one subject to one person.

    python -m benchmarks.enrolment DATA [--weights FOLDER [--embedder FILE]] [--cache FOLDER]

Each person enrols their first three photos, and later offers their next ones. Then the first three
photos of ten other people are offered under their name, a person at a time.
"""

from collections import defaultdict
from dataclasses import replace

import click

from benchmarks.calibration_faces import london_groups
from benchmarks.groups import london_trials
from benchmarks.readings import Reader, with_reader
from benchmarks.targets import Targets
from mien_models.evaluation import runner
from mien_models.evaluation.figures import percent
from mien_models.pipeline import Pipeline
from mien_service.cli.output import print_table

SET = 3
IMPOSTORS = 10
PEOPLE = 60


def read_people(reader: Reader) -> dict[str, list[list[runner.Reading]]]:
    """For each set, the readings of up to six photos of everybody who has three."""
    sets = {name: reader.trials(name) for name in ("muct", "orl", "lfw")}
    sets["london"] = london_trials(reader.data, set(london_groups(reader.data)))
    found = {}
    for name, trials in sets.items():
        people, accepted = defaultdict(list), defaultdict(list)
        for trial in trials:
            people[trial.subject].append(replace(trial, role="enrol"))
        enough = [own for own in people.values() if len(own) >= SET][:PEOPLE]
        # Evenly through each person's photos, so that their cameras and lights vary.
        chosen = (t for own in enough for t in own[:: max(1, len(own) // (2 * SET))][: 2 * SET])
        for reading in reader.read(chosen):
            accepted[reading.trial.subject] += [] if reading.refusal else [reading]
        found[name] = [own for own in accepted.values() if len(own) >= SET]
    return found


def measure(model: Pipeline, people: list[list[runner.Reading]]) -> tuple[float, float, float]:
    """Shares: own photos refused, others' sets refused whole, and mixed sets kept to one person."""

    def outsiders(new: list[runner.Reading], stored: list[runner.Reading]) -> list[int]:
        templates, known = ([reading.template for reading in each] for each in (new, stored))
        return model.matcher.outsiders(templates, known)

    refused, sets, mixed = 0, [], []
    for number, own in enumerate(people):
        lost = outsiders(own[:SET], [])
        stored = [reading for index, reading in enumerate(own[:SET]) if index not in lost]
        refused += len(lost) + (len(outsiders(own[SET:], stored)) if own[SET:] else 0)
        others = [people[(number + step) % len(people)] for step in range(1, IMPOSTORS + 1)]
        sets += [len(outsiders(other[:SET], stored)) == SET for other in others]
        mixed.append(SET in outsiders([*own[:SET], others[0][0]], []))
    return refused / sum(map(len, people)), sum(sets) / len(sets), sum(mixed) / len(mixed)


@click.command(help=__doc__)
@with_reader
def main(reader: Reader) -> None:
    hybrid = reader.model.card.kind == "hybrid"
    figures = {name: measure(reader.model, own) for name, own in read_people(reader).items()}
    print_table(
        ["Percent", "Own photos refused", "Others' sets refused", "One other among three refused"],
        ([name, *map(percent, shares)] for name, shares in figures.items()),
    )
    with Targets() as targets:
        for name in figures if hybrid else ("muct", "orl"):
            targets.at_most(f"{name}: own refused", figures[name][0], 0.01 if hybrid else 0.03)
        for name, (_, sets, _) in figures.items():
            least = 0.99 if hybrid else 0.75 if name == "lfw" else 0.9
            targets.at_least(f"{name}: sets refused", sets, least)


if __name__ == "__main__":
    main()
