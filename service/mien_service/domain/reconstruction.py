"""A face coded in a few numbers, and drawn from them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Mode: TypeAlias = Literal["coded", "shape_free", "standardised"]


@dataclass(frozen=True)
class FaceCode:
    shape: list[float]
    grey: list[float]


@dataclass(frozen=True)
class Redrawn:
    parameters: FaceCode
    residual: float | None
    png: bytes


@dataclass(frozen=True)
class DrawingGeometry:
    contours: list[list[int]]
    deviations: FaceCode
