"""The protocols, over HTTP at default settings, against the targets.

python -m benchmarks.accuracy DATA [--weights FOLDER [--embedder FILE]]

Flexible and hybrid on dlib get the protocols' hints. Hybrid on YuNet gets none.
"""

import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.targets import Targets, add_hybrid, embedder_option, recipe_of, weights_option
from mien_models.evaluation.figures import Figures, Outcome, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.client import Client, ServiceError
from tests.support.api import ok
from tests.support.models import copy_of_active
from tests.support.server import Server

PROTOCOLS = ("orl", "muct", "muct-moved", "muct-covered", "cmu-sunglasses", "lfw")
ONE_PHOTO = ("lfw-one", "cfp-one", "mfr2")
DERIVED = ("orl", "muct-covered", "cmu-sunglasses", "lfw")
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


def check_dlib(targets: Targets, figures: dict[str, Figures]) -> None:
    targets.at_most("muct missed", figures["muct"].missed, 0.02)
    targets.at_most("lfw missed", figures["lfw"].missed, 0.2)
    # On `lfw` the rank 1 to beat is that of `face_recognition`, which has the same embedder.
    for name, rank_1, fnir in (("lfw", 0.985, 0.07), ("muct-covered", 0.93, 0.3)):
        targets.at_least(f"{name} rank 1", figures[name].rank_1, rank_1)
        targets.at_most(f"{name} FNIR at 1%", figures[name].fnir, fnir)
    targets.at_least("cmu-sunglasses rank 1", figures["cmu-sunglasses"].rank_1, 0.8)


def check_hybrid(targets: Targets, figures: dict[str, Figures]) -> None:
    for name, missed, fnir in (
        ("lfw-one", 0.08, 0.04),
        ("cfp-one", 0.05, 0.04),  # The FNIR of OpenCV's recipe. The aim of 2.5% is not met.
        ("lfw", 0.02, 0.01),
        ("muct-covered", 0.06, 0.05),
    ):
        targets.at_most(f"{name} missed", figures[name].missed, missed)
        targets.at_most(f"{name} FNIR at 1%", figures[name].fnir, fnir)
    targets.at_most("mfr2 missed", figures["mfr2"].missed, 0.35)
    targets.at_least("mfr2 rank 1", figures["mfr2"].rank_1, 0.92)
    # As for dlib. The aim of 85% is not met.
    targets.at_least("cmu-sunglasses rank 1", figures["cmu-sunglasses"].rank_1, 0.8)
    targets.at_least(
        "muct-moved rank 1", figures["muct-moved"].rank_1, figures["muct"].rank_1 - 0.02
    )


def without_hints(trials: list[Trial]) -> list[Trial]:
    return [replace(trial, nose=None) for trial in trials]


@click.command()
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
def main(data: Path, weights: Path | None, embedder: Path | None) -> None:
    on_yunet = weights and recipe_of(weights, embedder).embedder != "dlib"
    names = PROTOCOLS + ONE_PHOTO if on_yunet else PROTOCOLS
    protocols = {name: read_protocol(data / "protocols" / f"{name}.csv") for name in names}
    if on_yunet:
        protocols = {name: without_hints(trials) for name, trials in protocols.items()}
    probes = {name: [t for t in protocols[name] if t.role == "probe"] for name in PROTOCOLS}
    figures, rejected = {}, {}
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        if weights:
            add_hybrid(server, weights, embedder)
        for name, trials in protocols.items():
            with Client(server.url, server.key, collection=name) as client:
                rejected[name] = enrol(client, trials)
                figures[name] = identify(client, trials)
                if name in PROTOCOLS:
                    alone = FLEXIBLE_CUES if name in PROTOCOLS[:3] else ()
                    for cue in ("embedding",) if on_yunet else () if weights else alone:
                        figures[f"{name}, {cue}"] = identify(client, probes[name], [cue])
            if name in PROTOCOLS[:4] and not weights:
                unhinted, label = without_hints(trials), f"{name}, no hints"
                with Client(server.url, server.key, collection=f"{name}-unhinted") as client:
                    rejected[label] = enrol(client, unhinted)
                    figures[label] = identify(client, unhinted)
        # Deriving is the slow part, and these collections show all that there is to see of it.
        for name in set(names) - set(DERIVED):
            ok(server.api().delete(f"/collections/{name}"))
        server.run("models", "import", copy_of_active(server), "--activate")
        for name in DERIVED:
            with Client(server.url, server.key, collection=name) as client:
                figures[f"{name}, from crops"] = identify(client, probes[name])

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
        (check_hybrid if on_yunet else check_dlib if weights else check_flexible)(targets, figures)
        whole = [figures[name] for name in names]
        misnamed = sum(f.misnamed * f.probes for f in whole) / sum(f.probes for f in whole)
        named = sum((f.strangers_named or 0) * f.strangers for f in whole)
        targets.at_most("misnamed, pooled", misnamed, 0.003)
        targets.at_most("strangers named, pooled", named / sum(f.strangers for f in whole), 0.001)

        def as_good(name: str, one: str, other: str) -> None:
            floor = figures[other].rank_1 - max(0.005, 1 / figures[name].probes)
            targets.at_least(f"rank 1 of {one}, beside {other}", figures[one].rank_1, floor)

        for name in names:
            if name in DERIVED:
                as_good(name, f"{name}, from crops", name)
            if on_yunet and name in PROTOCOLS:
                as_good(name, name, f"{name}, embedding")
            if name in (PROTOCOLS if weights else ("muct", "orl")):
                # Half of CMU's photos show a head tipped so far back that the fit often fails.
                bound = 0.03 if name == "cmu-sunglasses" else 0.01
                targets.at_most(f"{name} enrolment photos rejected", rejected[name], bound)


if __name__ == "__main__":
    main()
