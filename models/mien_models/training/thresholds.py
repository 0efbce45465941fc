"""Setting the detector's and the fitter's thresholds, on pictures that trained neither."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mien_models.arrays import Floats, Pixels
from mien_models.checks.quality_check import QualityCheck
from mien_models.detection.detector import narrowest
from mien_models.detection.spring.detector import SpringDetector
from mien_models.detection.spring.global_template import GlobalTemplate, Proposal
from mien_models.imaging.picture import Picture
from mien_models.landmarks.cascade_fitter import CascadeFitter
from mien_models.numerics.logistic import chance, chances
from mien_models.numerics.tails import exceeded_by
from mien_models.training.augmentation import WIDTH, Sample
from mien_models.training.context import TrainingContext
from mien_models.training.global_template import varied_background

FOUND, ENROLLED, SURE = 1e-2, 3e-3, 1e-4
"""The shares of faceless pictures in which a face may be found without a hint, be good enough to
enrol, and end the search."""
HINTED = 0.05
"""The share of false proposals that may pass for a face at a hint."""
LOST = 0.01
"""The share of the samples, many of them hard, that each early rejection may lose."""
NEW_PEOPLE = 1.5
"""In log-odds: early rejection allows for people who score so much lower than the training ones."""
PROPOSALS = 12
"""How many of a faceless picture's best proposals are fitted."""
NEWTON_STEPS = 25


def set_thresholds(
    context: TrainingContext,
    global_template: GlobalTemplate,
    fitter: CascadeFitter,
    samples: list[Sample],
    backgrounds: list[Pixels],
) -> tuple[SpringDetector, CascadeFitter, QualityCheck]:
    def scores(picture: Picture, proposals: list[Proposal]) -> Floats:
        """(n, 4): the coarse and fine fitness, then the rough and finished fits' log-odds."""
        settled = [global_template.fine(picture, proposal) for proposal in proposals]
        rows = [
            (coarse.fitness, fine.fitness, *fitter.log_odds(picture, fine.pose))
            for coarse, fine in zip(proposals, settled, strict=True)
        ]
        return np.array(rows).reshape(-1, 4)

    def on_face(sample: Sample, _: Generator) -> Floats:
        picture, nose = sample.picture, fitter.shape.scheme.named(sample.landmarks)["nose_tip"]
        return scores(picture, global_template.coarse(picture, 0.7 * WIDTH, nose)[:1])

    def on_background(_: int, rng: Generator) -> Floats:
        picture = varied_background(backgrounds[rng.integers(len(backgrounds))], rng)
        proposals = global_template.coarse(picture, narrowest(picture, None), None)
        return scores(picture, proposals[:PROPOSALS])

    coarse, fine, rough, finished = np.concatenate(context.each(on_face, samples)).T
    pictures = context.each(on_background, range(max(60, context.many(600))))
    false = np.concatenate(pictures)
    even, slope = _logistic(fine, false[:, 1])

    def log_odds(rows: Floats) -> Floats:
        return np.asarray(slope * (rows[:, 1] - even) + rows[:, 3])

    least = log_odds(false).min()
    best = np.array([log_odds(rows).max(initial=least) for rows in pictures])
    detector = SpringDetector(
        global_template,
        coarse_floor=float(np.quantile(coarse, LOST)) - NEW_PEOPLE,
        fine_floor=float(np.quantile(fine, LOST)) - NEW_PEOPLE,
        even_fitness=even,
        odds_per_fitness=slope,
        floor=exceeded_by(best, FOUND),
        hinted_floor=exceeded_by(log_odds(false), HINTED),
        sure=exceeded_by(best, SURE),
    )
    margin = float(np.quantile(finished - rough, 1 - LOST))
    return (
        detector,
        replace(fitter, sure_prior=detector.sure, rough_margin=margin),
        QualityCheck(min_confidence=chance(exceeded_by(best, ENROLLED))),
    )


def _logistic(yes: Floats, no: Floats) -> tuple[float, float]:
    """The value that is as likely of either kind, and the log-odds that each unit above it adds."""
    middle = (np.median(yes) + np.median(no)) / 2
    values = np.concatenate([yes, no]) - middle
    rows, truth = np.column_stack([np.ones_like(values), values]), np.arange(len(values)) < len(yes)
    weights, ridge = np.where(truth, 1 / len(yes), 1 / len(no)), np.diag([0, 0.02])
    fit = np.zeros(2)
    for _ in range(NEWTON_STEPS):
        p = chances(rows @ fit)
        gradient = rows.T @ (weights * (truth - p)) - ridge @ fit
        fit += np.linalg.solve(rows.T * (weights * p * (1 - p)) @ rows + ridge, gradient)
    intercept, slope = fit
    return float(middle - intercept / slope), float(slope)
