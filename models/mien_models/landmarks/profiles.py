"""Local grey-level models: what lies across the contour at each landmark."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from mien_models.arrays import Array, Floats, Pixels, Points
from mien_models.bundle.components import component
from mien_models.landmarks.scheme import Scheme
from mien_models.numerics.flexible import FlexibleModel

LENGTH = 10
MODES = 5


def sample_profiles(
    view: Pixels, landmarks: Points, scheme: Scheme, step: float, reach: int = 0
) -> Floats:
    """(landmarks, 2 * reach + 1, LENGTH) normalised derivatives, sampled `step` pixels apart.

    The middle axis slides the profile along the normal, one step at a time.
    """
    along = (np.arange(LENGTH + 1 + 2 * reach) - LENGTH / 2 - reach) * step
    x, y = (landmarks.T[..., None] + scheme.normals(landmarks).T[..., None] * along).astype(
        "f4", "C"
    )
    smooth = cv2.GaussianBlur(view.astype(np.float32), (0, 0), step / 2)
    levels = cv2.remap(smooth, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    slopes = np.lib.stride_tricks.sliding_window_view(np.diff(levels), LENGTH, axis=1)
    return np.asarray(slopes / (np.abs(slopes).sum(axis=2, keepdims=True) + LENGTH / 2))


@component("profile-model", "step pca usual_residuals")
@dataclass(frozen=True)
class ProfileModel:
    """A flexible model for each landmark, at one resolution."""

    step: float
    """Between samples, in face widths."""
    flexible: FlexibleModel
    usual_residuals: Floats
    """Each landmark's root mean square residual in training."""

    @classmethod
    def fit(cls, step: float, profiles: Floats) -> Self:
        flexible = FlexibleModel.fit(profiles, MODES)
        return cls(
            step, flexible, np.sqrt(np.mean(flexible.residual(profiles) ** 2, axis=0)) + 1e-6
        )

    def occluded(self, profiles: Floats) -> Array:
        """Where the model cannot redraw a profile, something else lies over the face."""
        return self.flexible.residual(profiles) > 2.5 * self.usual_residuals

    def misfit(self, profiles: Floats) -> Floats:
        """The Mahalanobis distance of (..., landmarks, LENGTH) profiles from their models."""
        inside = np.sum(self.flexible.project(profiles) ** 2 / self.flexible.variances, axis=-1)
        outside = (self.flexible.residual(profiles) / self.usual_residuals) ** 2
        return np.asarray(inside + outside * (LENGTH - MODES))
