"""Landmarks by cascaded regression, with a classifier's judgement of the fit."""

from dataclasses import dataclass
from functools import cached_property

from mien_models.arrays import Array, Floats, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.cascade import Stage, hog_features, refine
from mien_models.landmarks.face import Face
from mien_models.landmarks.fit_classifier import FitClassifier, evidence
from mien_models.landmarks.shape_model import ShapeModel, nearness
from mien_models.numerics.logistic import chance
from mien_models.numerics.procrustes import Similarity

ROUGH_STAGES = 2
"""After so many stages the classifier can tell a face from a chance pattern."""


@component("regression-cascade", "shape_model stages classifier sure_prior rough_margin")
@dataclass(frozen=True)
class CascadeFitter:
    shape: ShapeModel
    stages: tuple[Stage, ...]
    classifier: FitClassifier
    sure_prior: float
    """From these log-odds a detection is fitted to the end without a check of the rough fit."""
    rough_margin: float
    """How far under the floor a rough fit may be, and still be finished."""

    def fit(self, picture: Picture, pose: Similarity, prior: float = 0) -> Face:
        landmarks = refine(self.shape, self.stages, picture, pose(self.shape.mean))
        return self._face(picture, landmarks, prior)

    def verify(self, picture: Picture, pose: Similarity, prior: float, floor: float) -> Face | None:
        shape, stages = self.shape, self.stages
        rough = refine(shape, stages[:ROUGH_STAGES], picture, pose(shape.mean))
        bar = floor - self.rough_margin - prior
        if prior < self.sure_prior and self._log_odds(picture, rough) < bar:
            return None
        face = self._face(picture, refine(shape, stages[ROUGH_STAGES:], picture, rough), prior)
        return face if face.confidence >= chance(floor) else None

    def log_odds(self, picture: Picture, pose: Similarity) -> tuple[float, float]:
        """The classifier's, for the rough fit from `pose` and for the finished one."""
        rough = refine(self.shape, self.stages[:ROUGH_STAGES], picture, pose(self.shape.mean))
        finished = refine(self.shape, self.stages[ROUGH_STAGES:], picture, rough)
        return self._log_odds(picture, rough), self._log_odds(picture, finished)

    def _log_odds(self, picture: Picture, landmarks: Points) -> float:
        return self.classifier.log_odds(fit_evidence(self.shape, self.stages, picture, landmarks))

    def _face(self, picture: Picture, landmarks: Points, prior: float) -> Face:
        seen, scheme = fit_evidence(self.shape, self.stages, picture, landmarks), self.shape.scheme
        inside = (landmarks > -1) & (landmarks < (picture.width, picture.height))
        uncovered = self._from_anchors @ self.classifier.visible(seen)
        return Face(
            landmarks,
            uncovered * inside.all(axis=1),
            scheme.named(landmarks),
            scheme.covered(uncovered),
            chance(self.classifier.log_odds(seen) + prior),
        )

    @cached_property
    def _from_anchors(self) -> Floats:
        return nearness(self.shape.mean, self.shape.mean[self.shape.anchors], 0.04)


def fit_evidence(
    model: ShapeModel, stages: tuple[Stage, ...], picture: Picture, shape: Points
) -> Array:
    """What the classifier reads: the features of the first stage after the rough ones."""
    stage = stages[ROUGH_STAGES]
    return evidence(hog_features(model, picture, shape, stage.width)[0], stage.visibility.arrays)
