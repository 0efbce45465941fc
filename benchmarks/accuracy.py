"""The protocols at default settings, read as the service reads them, against their bounds.

    python -m benchmarks.accuracy DATA [--weights FOLDER [--embedder FILE]] [--cache FOLDER]

Flexible and hybrid on dlib get the protocols' hints. Hybrid on YuNet gets none.
"""

import click

from benchmarks.readings import STORED_CROP, Reader, with_reader
from benchmarks.strangers import answer, most_named
from benchmarks.targets import Targets
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, percent
from mien_service.cli.output import print_table

PROTOCOLS = ("orl", "muct", "muct-moved", "muct-covered", "cmu-sunglasses", "lfw")
ONE_PHOTO = ("lfw-one", "cfp-one", "cacd-one", "fgnet", "mfr2")
DERIVED = ("orl", "mfr2")
FLEXIBLE_CUES = ("shape", "grey", "profiles")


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
    targets.at_least("cmu-sunglasses rank 1", figures["cmu-sunglasses"].rank_1, 0.6)


def check_hybrid(targets: Targets, figures: dict[str, Figures]) -> None:
    for name, missed, fnir in (
        ("lfw-one", 0.08, 0.04),
        ("cfp-one", 0.05, 0.04),
        ("cacd-one", 0.09, 0.06),
        ("lfw", 0.02, 0.01),
        ("muct-covered", 0.06, 0.05),
    ):
        targets.at_most(f"{name} missed", figures[name].missed, missed)
        targets.at_most(f"{name} FNIR at 1%", figures[name].fnir, fnir)
    targets.at_most("mfr2 missed", figures["mfr2"].missed, 0.35)
    targets.at_least("mfr2 rank 1", figures["mfr2"].rank_1, 0.92)
    targets.at_most("fgnet missed", figures["fgnet"].missed, 0.26)
    targets.at_least("cmu-sunglasses rank 1", figures["cmu-sunglasses"].rank_1, 0.6)
    targets.at_least(
        "muct-moved rank 1", figures["muct-moved"].rank_1, figures["muct"].rank_1 - 0.02
    )


def measure(reader: Reader, names: tuple[str, ...]) -> tuple[dict[str, Figures], dict[str, float]]:
    """Each row's figures, and the share of its enrolment photos that were rejected."""
    model, figures, rejected = reader.model, {}, {}

    def add(row: str, readings: list[runner.Reading], cues: list[str] | None = None) -> None:
        subjects = runner.enrol(model, readings)
        offered = sum(reading.trial.role == "enrol" for reading in readings)
        rejected[row] = 1 - sum(map(len, subjects.values())) / offered
        figures[row] = Figures.of(answer(model, subjects, readings, None, cues))

    for name in names:
        add(name, readings := reader.read(reader.trials(name)))
        if name in DERIVED:
            crops = reader.read((r.trial for r in readings if r.trial.role == "enrol"), STORED_CROP)
            add(f"{name}, from crops", crops + [r for r in readings if r.trial.role != "enrol"])
        if model.card.kind == "flexible" and name in PROTOCOLS[:4]:
            add(f"{name}, no hints", reader.read(reader.trials(name, hints=False)))
            for cue in FLEXIBLE_CUES:
                add(f"{name}, {cue}", readings, [cue])
    return figures, rejected


@click.command(help=__doc__)
@with_reader
def main(reader: Reader) -> None:
    hybrid = reader.model.card.kind == "hybrid"
    names = PROTOCOLS + ONE_PHOTO * reader.on_yunet
    figures, rejected = measure(reader, names)
    columns = ["Rank 1", "Top 3", "Missed", "Misnamed", "Strangers named", "FNIR at 1%", "Rejected"]
    print_table(
        ["Percent", *columns],
        (
            [
                name,
                *map(percent, (f.rank_1, f.top_3, f.missed, f.misnamed, f.strangers_named, f.fnir)),
                percent(rejected[name]),
            ]
            for name, f in figures.items()
        ),
    )
    with Targets() as targets:
        check = check_hybrid if reader.on_yunet else check_dlib if hybrid else check_flexible
        check(targets, figures)
        whole = [figures[name] for name in names]
        misnamed = sum(f.misnamed * f.probes for f in whole) / sum(f.probes for f in whole)
        named = sum((f.strangers_named or 0) * f.strangers for f in whole)
        targets.at_most("misnamed, pooled", misnamed, 0.003)
        strangers = sum(f.strangers for f in whole)
        targets.at_most("strangers named, pooled", named / strangers, most_named(strangers))
        for name in set(DERIVED) & set(names):
            floor = figures[name].rank_1 - 2 / figures[name].probes
            targets.at_least(f"{name} from crops", figures[f"{name}, from crops"].rank_1, floor)
        for name in ("muct", "orl", "lfw") if hybrid else ("muct", "orl"):
            targets.at_most(f"{name} enrolment photos rejected", rejected[name], 0.01)


if __name__ == "__main__":
    main()
