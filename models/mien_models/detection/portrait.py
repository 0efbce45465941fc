"""A portrait is framed on one person, who is the one that it means even beside a larger face."""

import numpy as np

from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face

BYSTANDER = 0.6
"""A face narrower than this share of the largest is never the one that a photo means."""
PORTRAIT_WIDTH = 1 / 4
"""Of the picture's longer side."""
OFF_CENTRE = 0.3
"""In face widths. Each of two people who share a photo is at least 0.5 from its middle."""


def least_portrait_width(picture: Picture) -> float:
    return float(PORTRAIT_WIDTH * max(picture.width, picture.height))


def is_framed(picture: Picture, face: Face) -> bool:
    left, _, right, _ = face.box
    return (
        face.width >= least_portrait_width(picture)
        and face.holds(np.array([picture.width, picture.height]) / 2)
        and abs(left + right - picture.width) / 2 <= OFF_CENTRE * face.width
    )


def framed_first(picture: Picture, faces: list[Face]) -> list[Face]:
    """Of faces that come largest first."""

    def is_meant(face: Face) -> bool:
        return face.width >= BYSTANDER * faces[0].width and is_framed(picture, face)

    return sorted(faces, key=is_meant, reverse=True) if len(faces) > 1 else faces


def means_one_person(picture: Picture, faces: list[Face]) -> bool:
    """The first, that is. Between two other whole faces, a framed one is part of a group."""

    def is_whole(face: Face) -> bool:
        left, top, right, bottom = face.box
        return min(left, top) >= 0 and right < picture.width and bottom < picture.height

    first, *others = faces
    return not others or (is_framed(picture, first) and sum(map(is_whole, others)) < 2)
