"""A face found in a picture."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from mien_models.arrays import Floats, Points
from mien_models.landmarks.scheme import Scheme
from mien_models.numerics.logistic import log_odds_of
from mien_models.numerics.procrustes import Similarity


@dataclass(frozen=True)
class Face:
    landmarks: Points
    """(n, 2): every point of the shape model, in the picture's pixels."""
    visible: Floats
    """(n,): the chance that each landmark is uncovered and inside the picture."""
    points: dict[str, Points]
    """The named points: `left_pupil`, `nose_tip`, `mouth_left` and so on."""
    occluded: tuple[str, ...]
    """The covered regions."""
    confidence: float
    """From 0 to 1: how much the fitted shape looks like a face."""
    detected_points: dict[str, Points] = field(default_factory=dict)
    """The named points that the detector placed, if it places any."""

    @classmethod
    def unfitted(cls, landmarks: Points, scheme: Scheme) -> Self:
        """A face of which only the place is known, and not what is covered."""
        return cls(landmarks, np.full(len(landmarks), 0.5), scheme.named(landmarks), (), 0)

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom: cheek to cheek and brows to chin."""
        across, down = self.landmarks.T.tolist()
        return min(across), min(down), max(across), max(down)

    @cached_property
    def centre(self) -> Points:
        return np.asarray(self.landmarks.mean(axis=0))

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def roll(self) -> float:
        """Degrees clockwise, by the line between the pupils."""
        across, down = self.points["right_pupil"] - self.points["left_pupil"]
        return float(np.degrees(np.arctan2(down, across)))

    @cached_property
    def log_odds(self) -> float:
        return log_odds_of(self.confidence)

    @cached_property
    def alignment_points(self) -> dict[str, Points]:
        """The named points, averaged with the detector's. The two err in different ways."""
        return {k: (at + self.detected_points.get(k, at)) / 2 for k, at in self.points.items()}

    def holds(self, point: Points) -> bool:
        (left, top, right, bottom), (x, y) = self.box, point.tolist()
        return bool(left <= x <= right and top <= y <= bottom)

    def overlaps(self, other: "Face") -> bool:
        """Whether either lies on the middle of the other."""
        return self.holds(other.centre) or other.holds(self.centre)

    def moved(self, pose: Similarity) -> Self:
        def each(points: dict[str, Points]) -> dict[str, Points]:
            return dict(zip(points, pose(np.reshape(list(points.values()), (-1, 2))), strict=True))

        if pose == Similarity(1, 0):
            return self
        return replace(
            self,
            landmarks=pose(self.landmarks),
            points=each(self.points),
            detected_points=each(self.detected_points),
        )
