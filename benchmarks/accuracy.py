"""The protocols, over HTTP at default settings, against the targets.

python -m benchmarks.accuracy DATA [--weights FOLDER]
"""

import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.targets import Targets, weights_option
from mien_models.evaluation.figures import Figures, Outcome, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.client import Client, ServiceError
from tests.support.models import copy_of_active
from tests.support.server import Server

PROTOCOLS = ("orl", "muct", "muct-moved", "muct-covered", "cmu-sunglasses", "lfw")
FLEXIBLE_CUES = ("shape", "grey", "profiles")


def enrol(client: Client, trials: list[Trial]) -> float:
    """Returns the share of photos that were rejected."""
    people = defaultdict(list)
    for trial in trials:
        if trial.role == "enrol":
            people[trial.subject].append(trial)

    def rejected(name: str) -> int:
        images, noses = [t.image for t in people[name]], [t.nose for t in people[name]]
        try:
            return len(client.enrol(name, images, noses=noses).rejected)
        except ServiceError as error:
            return len(error.facts["rejected"])

    return sum(map(rejected, people)) / sum(map(len, people.values()))


def identify(client: Client, trials: list[Trial], cues: list[str] | None = None) -> Figures:
    def outcome(trial: Trial) -> Outcome:
        try:
            answer = client.identify(trial.image, nose=trial.nose, cues=cues)
        except ServiceError as error:
            if error.code != "no_face":
                raise
            return Outcome(trial)
        ranking = tuple(match.subject for match in answer.matches)
        return Outcome(trial, ranking, answer.matches[0].score, answer.subject)

    with ThreadPoolExecutor(2) as pool:
        return Figures.of(list(pool.map(outcome, [t for t in trials if t.role != "enrol"])))


def check_flexible(targets: Targets, figures: dict[str, Figures]) -> None:
    for name, rank_1, top_3 in (
        ("orl", 0.98, 0.98),
        ("muct", 0.978, 0.995),
        ("muct-moved", figures["muct"].rank_1 - 0.02, 0.94),
        ("muct-covered", 0.76, 0.86),
    ):
        hinted, unhinted = figures[name], figures[f"{name}, no hints"]
        targets.at_least(f"{name} rank 1", hinted.rank_1, rank_1)
        targets.at_least(f"{name} top 3", hinted.top_3, top_3)
        allowed = 0.04 if name == "muct-covered" else 0.01
        targets.at_least(f"{name} rank 1, no hints", unhinted.rank_1, hinted.rank_1 - allowed)
        targets.at_least(f"{name} top 3, no hints", unhinted.top_3, hinted.top_3 - allowed)
    for name, missed in (("orl", 0.35), ("muct", 0.15), ("muct-moved", 0.35)):
        targets.at_most(f"{name} missed", figures[name].missed, missed)
        best = max(figures[f"{name}, {cue}"].rank_1 for cue in FLEXIBLE_CUES)
        targets.at_least(f"{name} rank 1 beside each cue's", figures[name].rank_1, best)


def check_hybrid(targets: Targets, figures: dict[str, Figures]) -> None:
    targets.at_most("muct missed", figures["muct"].missed, 0.02)
    targets.at_most("lfw missed", figures["lfw"].missed, 0.2)
    for name, rank_1, fnir in (("lfw", 615 / 620, 0.07), ("muct-covered", 0.93, 0.3)):
        targets.at_least(f"{name} rank 1", figures[name].rank_1, rank_1)
        targets.at_most(f"{name} FNIR at 1%", figures[name].fnir, fnir)
    targets.at_least("cmu-sunglasses rank 1", figures["cmu-sunglasses"].rank_1, 0.8)
    for name in PROTOCOLS:
        alone = figures[f"{name}, embedding"]
        floor = alone.rank_1 - max(0.005, 1 / alone.probes)
        targets.at_least(f"{name} rank 1 beside the embedding's", figures[name].rank_1, floor)


@click.command()
@click.argument("data", type=FOLDER)
@weights_option
def main(data: Path, weights: Path | None) -> None:
    figures, rejected = {}, {}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, weights_dir=weights and weights.resolve()) as server,
    ):
        for name in PROTOCOLS:
            trials = read_protocol(data / "protocols" / f"{name}.csv")
            with Client(server.url, server.key, collection=name) as client:
                rejected[name] = enrol(client, trials)
                figures[name] = identify(client, trials)
                probes = [trial for trial in trials if trial.role == "probe"]
                alone = FLEXIBLE_CUES if name in PROTOCOLS[:3] else ()
                for cue in ("embedding",) if weights else alone:
                    figures[f"{name}, {cue}"] = identify(client, probes, [cue])
            if name in PROTOCOLS[:4] and not weights:
                unhinted, label = [replace(t, nose=None) for t in trials], f"{name}, no hints"
                with Client(server.url, server.key, collection=f"{name}-unhinted") as client:
                    rejected[label] = enrol(client, unhinted)
                    figures[label] = identify(client, unhinted)
        server.run("models", "import", copy_of_active(server), "--activate")
        for name in PROTOCOLS:
            trials = read_protocol(data / "protocols" / f"{name}.csv")
            with Client(server.url, server.key, collection=name) as client:
                probes = [trial for trial in trials if trial.role == "probe"]
                figures[f"{name}, from crops"] = identify(client, probes)

    columns = ["Rank 1", "Top 3", "Missed", "Misnamed", "Strangers named", "FNIR at 1%", "Rejected"]
    print_table(
        ["Percent", *columns],
        (
            [
                name,
                *map(percent, (f.rank_1, f.top_3, f.missed, f.misnamed, f.strangers_named, f.fnir)),
                percent(rejected.get(name)),
            ]
            for name, f in figures.items()
        ),
    )
    with Targets() as targets:
        (check_hybrid if weights else check_flexible)(targets, figures)
        whole = [figures[name] for name in PROTOCOLS]
        misnamed = sum(f.misnamed * f.probes for f in whole) / sum(f.probes for f in whole)
        named = sum((f.strangers_named or 0) * f.strangers for f in whole)
        targets.at_most("misnamed, pooled", misnamed, 0.003)
        targets.at_most("strangers named, pooled", named / sum(f.strangers for f in whole), 0.003)
        for name in PROTOCOLS:
            targets.at_most(f"{name} strangers named", figures[name].strangers_named or 0, 0.01)
            derived = figures[f"{name}, from crops"]
            floor = figures[name].rank_1 - max(0.005, 1 / derived.probes)
            targets.at_least(f"{name} rank 1 from crops", derived.rank_1, floor)
            if weights or name in ("muct", "orl"):
                targets.at_most(f"{name} enrolment photos rejected", rejected[name], 0.01)


if __name__ == "__main__":
    main()
