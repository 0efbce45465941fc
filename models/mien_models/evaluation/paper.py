"""The system as Lanitis, Taylor and Cootes describe it, and their Table 2.

Profile search fits the shape, three flexible models describe the face, and it goes to the
nearest centroid by Mahalanobis distance. Nobody is turned away, so only ranks are measured.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from mien_models.arrays import Floats
from mien_models.cues.cue import AlignedFace
from mien_models.cues.profiles import read_profiles
from mien_models.detection.spring.detector import LEEWAY, RIVALS, SMALLEST
from mien_models.evaluation.figures import Outcome
from mien_models.evaluation.protocol import Trial
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.numerics.discriminant import common_covariance
from mien_models.pipeline import Pipeline

COMBINATIONS = (
    ("shape",),
    ("grey",),
    ("profiles",),
    ("shape", "grey"),
    ("shape", "profiles"),
    ("shape", "grey", "profiles"),
)
TRAINING_PHOTOS = 50
"""The common covariance of training counts as so many photos beside the enrolled ones."""


@dataclass(frozen=True)
class Appearance:
    trial: Trial
    parameters: dict[str, Floats]
    """Each cue's (blocks, k) discriminant parameters. Empty if there is no face."""
    seen: Floats
    """Which profiles are not occluded."""
    seconds: float


def describe(model: Pipeline, trial: Trial, picture: Picture) -> Appearance:
    """The global template gives the face's size and roll, which the paper had no need to find."""
    start, shape, template = perf_counter(), model.finder.shape, model.finder.template
    hint = None if trial.nose is None else np.array(trial.nose)
    coarse = template.coarse(picture, LEEWAY * SMALLEST, hint)[:RIVALS]
    best = max((template.fine(picture, c) for c in coarse), key=lambda c: c.fitness, default=None)
    if best is None:
        return Appearance(trial, {}, np.empty(0), perf_counter() - start)
    landmarks = model.active_shape.search(shape, picture, best.pose)
    face = Face(landmarks, np.ones(len(landmarks)), shape.scheme.named(landmarks), (), 1)
    code, _ = model.coder.encode(picture, face)
    local, profiles = model.profile_cue.local, read_profiles(AlignedFace(shape, picture, face))
    parameters = {
        "shape": model.grey_model.shape_discriminant(code.shape)[None],
        "grey": model.grey_model.grey_discriminant(code.grey)[None],
        "profiles": model.profile_discriminant(local.flexible.project(profiles)),
    }
    return Appearance(trial, parameters, ~local.occluded(profiles), perf_counter() - start)


def classify(appearances: Sequence[Appearance], cues: Sequence[str]) -> list[Outcome]:
    """Equation 4 for every probe, summed over the cues."""
    enrolled = [a for a in appearances if a.trial.role == "enrol" and a.parameters]
    people = np.array([appearance.trial.subject for appearance in enrolled])
    names = np.unique(people)
    classes = {}
    for cue in cues if enrolled else ():
        centres, within = common_covariance(np.array([a.parameters[cue] for a in enrolled]), people)
        freedom = len(people) - len(names)
        pooled = freedom * within + TRAINING_PHOTOS * np.eye(within.shape[-1])
        whitening = np.linalg.inv(np.linalg.cholesky(pooled / (freedom + TRAINING_PHOTOS)))
        classes[cue] = whitening, np.matvec(whitening, centres)

    def outcome(probe: Appearance) -> Outcome:
        start, refused = perf_counter(), Outcome(probe.trial, seconds=probe.seconds)
        if not (probe.parameters and classes):
            return refused
        distances = np.zeros(len(names))
        for cue, (whitening, centres) in classes.items():
            blocks = np.sum((centres - np.matvec(whitening, probe.parameters[cue])) ** 2, axis=2)
            distances += blocks @ probe.seen if cue == "profiles" else blocks[:, 0]
        ranking = tuple(names[np.argsort(distances)[:3]].tolist())
        return replace(refused, ranking=ranking, seconds=probe.seconds + perf_counter() - start)

    return [outcome(a) for a in appearances if a.trial.role == "probe"]
