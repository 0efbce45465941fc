"""A face found in a picture."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logit

from mien_models.arrays import Floats, Points
from mien_models.landmarks.scheme import Scheme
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
        (left, top), (right, bottom) = self.landmarks.min(axis=0), self.landmarks.max(axis=0)
        return float(left), float(top), float(right), float(bottom)

    @property
    def width(self) -> float:
        return float(np.ptp(self.landmarks[:, 0]))

    @property
    def roll(self) -> float:
        """Degrees clockwise, by the line between the pupils."""
        across, down = self.points["right_pupil"] - self.points["left_pupil"]
        return float(np.degrees(np.arctan2(down, across)))

    @property
    def log_odds(self) -> float:
        return float(logit(self.confidence))

    @property
    def alignment_points(self) -> dict[str, Points]:
        """The named points, averaged with the detector's. The two err in different ways."""
        return {k: (at + self.detected_points.get(k, at)) / 2 for k, at in self.points.items()}

    def holds(self, point: Points) -> bool:
        left, top, right, bottom = self.box
        return bool(left <= point[0] <= right and top <= point[1] <= bottom)

    def overlaps(self, other: "Face") -> bool:
        """Whether either lies on the middle of the other."""
        return self.holds(other.landmarks.mean(axis=0)) or other.holds(self.landmarks.mean(axis=0))

    def moved(self, pose: Similarity) -> Self:
        return replace(
            self,
            landmarks=pose(self.landmarks),
            points={name: pose(point) for name, point in self.points.items()},
            detected_points={k: pose(at) for k, at in self.detected_points.items()},
        )
