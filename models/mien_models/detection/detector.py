"""The stage that finds faces, and the sizes in which it looks for them."""

from collections.abc import Iterable
from typing import Protocol

from mien_models.arrays import Points
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.fitter import LandmarkFitter

SMALLEST = 40
"""The narrowest face that is sought by default, in pixels."""
LEEWAY = 0.85
"""A search starts a little below the narrowest face."""
LARGE = 1 / 6
"""Of the longer side: faces from this width are sought first."""
NEARLY = 0.9
"""A face that is this much of that counts as large."""


class Detector(Protocol):
    """It is given the fitter, because a fit confirms a doubtful detection and ends the search."""

    def find(
        self, picture: Picture, fitter: LandmarkFitter, min_face: float | None, ratio: float
    ) -> list[Face]:
        """Largest first: every face that is at least `ratio` as wide as the largest."""

    def at(self, picture: Picture, fitter: LandmarkFitter, hint: Points) -> Face | None:
        """The face whose nose is near the hint."""


def largest_first(faces: Iterable[Face], ratio: float) -> list[Face]:
    """Without those that are under `ratio` as wide as the largest."""
    falling = sorted(faces, key=lambda face: -face.width)
    return [face for face in falling if face.width >= ratio * falling[0].width]


def sought(longer_side: int, min_face: float | None) -> float:
    """The width from which one search of a picture finds faces."""
    return min_face or max(SMALLEST, longer_side / 16)


def narrowest(picture: Picture, min_face: float | None) -> float:
    return LEEWAY * sought(max(picture.width, picture.height), min_face)
