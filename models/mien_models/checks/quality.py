"""How good a photo of a face is, and whether it is fit to enrol."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class Flaw:
    code: str
    detail: str
