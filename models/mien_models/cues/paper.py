"""The appearance parameters of Lanitis, Taylor and Cootes: shape, shape-free grey and profiles."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import cv2
import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.shape_free import ShapeFree
from mien_models.arrays import Floats
from mien_models.bundle.components import component
from mien_models.landmarks.profiles import ProfileModel, sample_profiles
from mien_models.landmarks.shape_model import VIEW_WIDTH, ShapeModel
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel

TEMPLATE_TYPE = np.dtype("<f2")


@component("grey-patch", "shape_model shrink black")
@dataclass(frozen=True)
class GreyPatch:
    """The grey levels of the shape-free face, over their mean."""

    shape: ShapeModel
    shrink: int = 2
    black: float = 4
    """It is added to every level, so that a black face has a mean to divide by."""

    def __call__(self, aligned: AlignedFace) -> Floats:
        whole, zoom = self._shape_free(*aligned.upright).astype(np.float32), 1 / self.shrink
        small = cv2.resize(whole, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        levels = small[self._shape_free.inside[:: self.shrink, :: self.shrink]] + self.black
        return np.asarray(levels / levels.mean())

    @cached_property
    def _shape_free(self) -> ShapeFree:
        return ShapeFree(self.shape)


@component("appearance-models", "grey_patch grey_model profile_models occlusion_residual")
@dataclass(frozen=True)
class AppearanceModels:
    patch: GreyPatch
    grey: FlexibleModel
    profiles: ProfileModel
    occlusion_residual: float = 3
    """A profile is occluded if its model leaves so many times the usual residual."""

    def __call__(self, aligned: AlignedFace) -> dict[str, Floats]:
        """Each cue's model parameters. An occluded profile's are zero, like the mean face's."""
        shape, local = self.patch.shape, self.profiles.flexible
        step = self.profiles.step * VIEW_WIDTH
        profiles = sample_profiles(*aligned.upright, shape.scheme, step)[:, 0]
        seen = local.residual(profiles) < self.occlusion_residual * self.profiles.usual_residuals
        return {
            "shape": shape.project(aligned.face.landmarks),
            "grey": self.grey.project(self.patch(aligned)),
            "profiles": (local.project(profiles) * seen[:, None]).ravel(),
        }


@component("paper-encoder", "appearance discriminants")
@dataclass(frozen=True)
class PaperEncoder:
    """A template is each cue's discriminant parameters, end to end."""

    needs_colour: ClassVar[bool] = False
    appearance: AppearanceModels
    discriminants: dict[str, Discriminant]

    def encode(self, aligned: AlignedFace) -> bytes:
        b = self.appearance(aligned)
        d = [discriminant(b[cue]) for cue, discriminant in self.discriminants.items()]
        return np.concatenate(d).astype(TEMPLATE_TYPE).tobytes()

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Where each cue's parameters lie in a template."""
        spans, start = {}, 0
        for cue, discriminant in self.discriminants.items():
            spans[cue] = slice(start, start := start + len(discriminant.functions))
        return spans
