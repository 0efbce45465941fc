"""How well enrolment keeps one subject to one person.

    python -m benchmarks.enrolment DATA [--weights FOLDER [--embedder FILE]]

Each person enrols their first three photos, and later offers their next ones. Then the first three
photos of ten other people are offered under their name, a person at a time.
"""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from benchmarks.calibration_faces import london_groups
from benchmarks.groups import london_trials
from benchmarks.targets import Targets, embedder_option, load_model, weights_option
from mien_models.evaluation import runner
from mien_models.evaluation.figures import percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.pipeline import Pipeline
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import PhotoFile

SET = 3
IMPOSTORS = 10


def read_people(model: Pipeline, data: Path) -> dict[str, list[list[runner.Reading]]]:
    """For each set, the readings of up to six photos of everybody who has three."""
    sets = {name: read_protocol(data / f"protocols/{name}.csv") for name in ("muct", "orl", "lfw")}
    sets["london"] = london_trials(data, set(london_groups(data)))

    def accepted(trials: list[Trial]) -> list[runner.Reading]:
        # Evenly through the person's photos, so that their cameras and lights vary.
        chosen = trials[:: max(1, len(trials) // (2 * SET))][: 2 * SET]
        offered = (Trial("enrol", each.subject, each.image, each.nose) for each in chosen)
        readings = (runner.read(model, trial, PhotoFile(trial.image)) for trial in offered)
        return [reading for reading in readings if not reading.refusal]

    found = {}
    for name, trials in sets.items():
        people = defaultdict(list)
        for trial in trials:
            people[trial.subject].append(trial)
        with ThreadPoolExecutor(2) as pool:
            read = pool.map(accepted, [own for own in people.values() if len(own) >= SET][:120])
            found[name] = [own for own in read if len(own) >= SET]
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
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
def main(data: Path, weights: Path | None, embedder: Path | None) -> None:
    model = load_model(weights, embedder)
    figures = {name: measure(model, people) for name, people in read_people(model, data).items()}
    print_table(
        ["Percent", "Own photos refused", "Others' sets refused", "One other among three refused"],
        ([name, *map(percent, shares)] for name, shares in figures.items()),
    )
    with Targets() as targets:
        for name in figures if weights else ("muct", "orl"):
            targets.at_most(f"{name}: own refused", figures[name][0], 0.01 if weights else 0.03)
        for name in ("muct", "lfw" if weights else "orl"):
            targets.at_least(f"{name}: sets refused", figures[name][1], 0.99 if weights else 0.9)


if __name__ == "__main__":
    main()
