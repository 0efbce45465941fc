"""The cues' weights and scales and the score's calibration, from held-out people."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.matching.fusion import to_unit_sum
from mien_models.matching.strangers import StrangerModel
from mien_models.numerics.tails import FITTED_TAIL, TAIL_DEVIATE, exceeded_by
from mien_models.training.identity import FittedSamples

NEW_CAMERA = 1.0
"""In units: how much more alike strangers are at a new camera than the held-out ones."""
UNSEEN_CROWD = StrangerModel(15, prior_level=1.1, prior_people=14, spread=1.13, doubt=0.18)
"""What the training photos cannot show of other crowds. Held-out people can only widen it."""
LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class Trials:
    """Each held-out person enrols their most frontal photo, and every sample is a probe."""

    probes: Indices
    """Rows of the fitted samples."""
    enrolled: Indices
    """(people, 1): places among the probes."""
    genuine: Array
    """(probes, people): a clear, frontal sample against its own person."""
    impostor: Array
    """The same, against other people."""
    original: Array
    """(probes,): the photos as they were taken, which share their camera with the enrolled ones."""

    @classmethod
    def among(cls, fitted: FittedSamples, held_out: Array) -> Self:
        probes = np.flatnonzero(held_out & (fitted.people % 2 == 0))
        people, original = fitted.people[probes], fitted.original[probes]
        yaws = np.abs([fitted.faces[row].yaw for row in probes])
        own = people[:, None] == np.unique(people)
        enrolled = np.where(own & original[:, None], yaws[:, None], np.inf).argmin(axis=0)
        used = fitted.frontal[probes] if fitted.frontal[probes].mean() > 0.1 else yaws >= 0
        genuine = own & used[:, None]
        genuine[enrolled] = False
        return cls(probes, enrolled[:, None], genuine, ~own & used[:, None], original)


def calibrate(
    trials: Trials, similarities: Floats
) -> tuple[list[tuple[float, float, float]], StrangerModel]:
    """Each cue's weight, origin and unit, from its (probes, people) similarities."""
    impostors = similarities[:, trials.impostor].astype(float)
    same_camera = similarities[:, trials.impostor & trials.original[:, None]]
    # Few people give a rough estimate, and a wider unit errs towards `unknown`.
    error = len(trials.enrolled) ** -0.5
    units = np.maximum(impostors.std(axis=1), same_camera.std(axis=1)) * (1 + error)
    origins = np.maximum(impostors.mean(axis=1), same_camera.mean(axis=1)) + NEW_CAMERA * units

    # Fisher's discriminant. Every cue keeps some weight, because the others may be hidden.
    gaps = similarities[:, trials.genuine].mean(axis=1) - impostors.mean(axis=1)
    weights = np.linalg.solve(np.cov(impostors), gaps) * units
    weights = np.maximum(weights / np.abs(weights).max(), LEAST_WEIGHT)

    evidence = np.tensordot(to_unit_sum(weights) / units, similarities, 1)
    strangers = np.ma.array(evidence, mask=~trials.impostor)
    levels = strangers.mean(axis=1, keepdims=True)
    tail = exceeded_by((strangers - levels).compressed(), FITTED_TAIL)
    calibration = replace(
        UNSEEN_CROWD,
        spread=max(UNSEEN_CROWD.spread, float(tail / TAIL_DEVIATE)),
        doubt=UNSEEN_CROWD.doubt + float(levels.var()),
    )
    return list(zip(weights.tolist(), origins.tolist(), units.tolist(), strict=True)), calibration
