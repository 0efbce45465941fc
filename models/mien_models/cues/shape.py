"""Identity from where the landmarks lie."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Floats
from mien_models.bundle.components import component
from mien_models.cues.blocks import BlockCue
from mien_models.numerics.procrustes import align


def read_shape(aligned: AlignedFace) -> tuple[Floats, Floats]:
    """One block, aligned by the landmarks that are seen."""
    face = aligned.face
    shape = align(face.landmarks, aligned.shape.mean, face.visible + 0.05)
    return shape.reshape(1, -1), np.atleast_1d(face.visible.mean())


@component("shape-cue", "metric fusion_weight origin unit")
@dataclass(frozen=True)
class ShapeCue(BlockCue):
    name: ClassVar[str] = "shape"

    def measure(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        return read_shape(aligned)
