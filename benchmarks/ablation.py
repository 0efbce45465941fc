"""What each part of hybrid's matching buys, and the fit of its stranger model.

    python -m benchmarks.ablation DATA CACHE... [--fit]

Each cache is that of a hybrid version, as `benchmarks.accuracy --cache` leaves it. Give several, of
different embedders. Only half of the people come as probes and strangers, and the other half of
`cacd-one` is not even enrolled.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, kl_div

from benchmarks.readings import Reader
from benchmarks.strangers import SIZES, answer, first_photos, groups_of, is_fitted_on
from mien_models.cues import embedding
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, percent
from mien_models.matching.decision import DEFAULT_MAX_FPIR, threshold
from mien_models.matching.strangers import StrangerModel
from mien_models.pipeline import Pipeline
from mien_models.versions.embedder_calibration import STRANGERS
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER

SETS = ("cfp-one", "cacd-one", "fgnet", "lfw", "muct", "orl", "muct-covered", "mfr2")
STEPS = {"spread": 0.05, "owner_share": 0.05, "usual_owner": 0.1}
"""The parameters that are fitted, each with the size of a step. The others guard a small
collection against cameras that these sets lack, so the fit would only remove them."""
STRANGER_COST = 0.3
"""Of the Poisson deviance by which a set's strangers exceed the rate, beside the share missed."""
MOST_EXPECTED = 3
"""Trials of one set share their people, so they count as no more than so many named strangers."""

Sets = dict[str, list[runner.Reading]]


def read_sets(reader: Reader) -> Sets:
    def is_used(name: str, trial) -> bool:
        return is_fitted_on(trial) or (trial.role == "enrol" and name != "cacd-one")

    sets = {n: reader.read(t for t in reader.trials(n) if is_used(n, t)) for n in SETS}
    return sets | {f"{name}, one": first_photos(sets[name]) for name in ("lfw", "muct")}


def blurred(reader: Reader, sets: Sets) -> Sets:
    return {"muct, blurred": reader.read((each.trial for each in sets["muct, one"]), "blurred")}


def ablate(model: Pipeline, sets: Sets) -> None:
    def with_strangers(**changes: float) -> Pipeline:
        strangers = replace(model.matcher.strangers, **changes)
        return replace(model, matcher=replace(model.matcher, strangers=strangers))

    def without(place: int) -> Callable[[bytes], bytes]:
        return lambda probe: probe and probe[:place] + b"\0" + probe[place + 1 :]

    variants = {
        "As it is": (model, bytes, None),
        "No appearance cues": (model, bytes, ["embedding"]),
        "Appearance cues for every face": (model, bytes, list(model.card.cues)),
        "No painted covers": (model, without(embedding.OCCLUSION), None),
        "No discount for a shared flaw": (model, without(embedding.FLAW), None),
        "No runners-up": (with_strangers(prior_people=1e9, doubt=0), bytes, None),
        "No owner's evidence": (with_strangers(owner_share=0), bytes, None),
    }
    subjects, rows = {name: runner.enrol(model, own) for name, own in sets.items()}, []
    for variant, (changed, alter, cues) in variants.items():
        rows.append([variant])
        for name, own in sets.items():
            probes = [replace(reading, template=alter(reading.template)) for reading in own]
            figures = Figures.of(answer(changed, subjects[name], probes, None, cues))
            rows[-1].append(f"{percent(figures.missed)} {percent(figures.strangers_named, 2)}")
    print_table(["% missed, % strangers named", *sets], rows)


@dataclass(frozen=True)
class Searches:
    """What the stranger model is given in each search of one set, at one size."""

    model: Pipeline
    inputs: np.ndarray
    """(4, searches), as `StrangerModel.score` takes them."""
    own: np.ndarray
    stranger: np.ndarray
    members: int

    @classmethod
    def of(cls, model: Pipeline, readings: list[runner.Reading], size: int | None) -> "Searches":
        matcher, subjects = model.matcher, runner.enrol(model, readings)
        names, rows = np.array(list(subjects)), np.array([*map(matcher.subject, subjects.values())])
        groups = [np.flatnonzero(np.isin(names, g)) for g in groups_of(list(names), size)][:10]
        found = []
        for each in (r for r in readings if r.trial.role != "enrol" and not r.refusal):
            evidence = sum(matcher.evidence(each.template, rows).values())
            probe, own = np.frombuffer(each.template, np.int8), names == each.trial.subject
            # In the whole collection, a member also comes as a stranger to all the others.
            for group in groups + [np.flatnonzero(~own)] * (not size and bool(own.any())):
                order = group[np.argsort(-evidence[group])]
                seen = matcher.strangers.seen_level(evidence[order], len(order))
                owner = matcher.embedding.owner_evidence(probe, rows[order[0]])
                truth = own[order[0]], not own[group].any()
                found.append((evidence[order[0]], seen, len(order), owner, *truth))
        *inputs, first, stranger = np.transpose(found)
        return cls(model, np.array(inputs), first > 0, stranger > 0, np.sum(stranger == 0))

    def cost(self, common: StrangerModel) -> float:
        """Each decision is smoothed, so that the cost has a slope."""
        own = self.model.matcher.strangers
        scaled = replace(
            common,
            spread=common.spread * own.spread / STRANGERS.spread,
            usual_owner=common.usual_owner * self.model.matcher.embedding.separation,
        )
        named = expit((scaled.score(*self.inputs) - threshold(DEFAULT_MAX_FPIR)) / 0.15)
        expected = min(DEFAULT_MAX_FPIR * self.stranger.sum(), MOST_EXPECTED)
        excess = max(named[self.stranger].mean() / DEFAULT_MAX_FPIR, 1)
        missed = 1 - named[self.own].sum() / max(self.members, 1)
        return missed + STRANGER_COST * kl_div(excess * expected, expected)


def fit(searches: list[Searches]) -> StrangerModel:
    def moved(steps: np.ndarray) -> StrangerModel:
        moves = zip(STEPS.items(), steps.tolist(), strict=True)
        return replace(STRANGERS, **{k: getattr(STRANGERS, k) + n * step for (k, step), n in moves})

    def cost(steps: np.ndarray) -> float:
        return np.mean([each.cost(moved(steps)) for each in searches])

    return moved(minimize(cost, np.zeros(len(STEPS)), method="L-BFGS-B").x)


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("caches", type=FOLDER, nargs=-1, required=True)
@click.option("--fit", "fitting", is_flag=True, help="Print the stranger model that suits them.")
def main(data: Path, caches: tuple[Path, ...], fitting: bool) -> None:
    searches = []
    for reader in (Reader.cached(data, cache) for cache in caches):
        model, sets = reader.model, read_sets(reader)
        if fitting:
            searches += [Searches.of(model, own, size) for own in sets.values() for size in SIZES]
        else:
            ablate(model, sets | blurred(reader, sets))
    if fitting:
        click.echo(fit([each for each in searches if each.stranger.any()]))


if __name__ == "__main__":
    main()
