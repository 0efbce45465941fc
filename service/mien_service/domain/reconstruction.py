"""A face coded in a few numbers, and drawn from them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Mode: TypeAlias = Literal["coded", "shape_free", "standardised"]
Length: TypeAlias = Literal["short", "long"]


@dataclass(frozen=True)
class FaceCode:
    shape: list[float]
    grey: list[float]
    tone: list[float] | None = None
    detail: list[float] | None = None


@dataclass(frozen=True)
class Redrawn:
    parameters: FaceCode
    residual: float | None
    png: bytes


@dataclass(frozen=True)
class DrawingGeometry:
    contours: list[list[int]]
    deviations: FaceCode
