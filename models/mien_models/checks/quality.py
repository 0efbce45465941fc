"""How good a photo of a face is."""

from dataclasses import dataclass

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.shape_free import outline_mask
from mien_models.landmarks.shape_model import VIEW_SIDE


@dataclass(frozen=True)
class Quality:
    size: float
    """The face's width in pixels."""
    sharpness: float
    """Fine detail over coarse, at a fixed size: about 0.3 when crisp, 0.1 when blurred."""
    brightness: float
    """The face's mean grey, from 0 to 1."""
    contrast: float
    """The deviation of its grey, over the mean."""
    yaw: float
    """Degrees towards the picture's right. Angles come from a generic head, so they are rough."""
    pitch: float
    """Degrees downwards."""
    roll: float
    """Degrees clockwise."""


def measure_quality(aligned: AlignedFace) -> Quality:
    view, landmarks = aligned.upright
    grey = view[outline_mask(landmarks, VIEW_SIDE) > 0]
    shape, fitted = aligned.shape, aligned.face.landmarks
    yaw, pitch, roll = np.degrees([*shape.turn(fitted), np.angle(shape.pose(fitted).turn)]).tolist()
    return Quality(
        size=aligned.face.width,
        sharpness=aligned.sharpness,
        brightness=float(grey.mean() / 255),
        contrast=float(grey.std() / (grey.mean() + 1e-3)),
        yaw=yaw,
        pitch=pitch,
        roll=roll,
    )
