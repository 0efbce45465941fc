"""How a face moves in relation to what is round it.

A head turns, sways, blinks and speaks before a scene that stays as it is. A picture takes its own
scene along with it, and the whole of it moves by one homography.
"""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.detection.detections import Detections
from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity

FACE, SIDE = 24, 80
"""The pixels across a face, which are too few to show who it is, and across a view."""
MARGIN = 10
"""Of a view: the room in which its middle may move while a homography is fitted."""
NOISE = 0.1
"""The squared grey levels that a plain wall shows through the band-pass filter."""
# A change is 0 between equal views, and 1 between unrelated or plain ones.
MOVED = 0.1
"""The change from which a face has moved."""
STILL, STILLER = 0.15, 4
"""A scene is still if its change is less than this, and so many times less than the face's."""
CARRIED = 0.4
"""The change from which a scene has moved."""
FLAT = 0.9
"""The correlation from which a homography explains a movement."""

_PIXELS = np.arange(SIDE) + 1j * np.arange(SIDE)[:, None]
_MIDDLE = (SIDE - 1) / 2 * (1 + 1j)
_FACE = abs(_PIXELS - _MIDDLE) < 0.45 * FACE


class Motion(IntEnum):
    """Its value is its vote for life."""

    FLAT = -1
    UNTELLING = 0
    AGAINST_SCENE = 1


@dataclass(frozen=True)
class Surroundings:
    """A face and the scene round it, band-passed, so that a change of exposure is no movement."""

    place: Similarity
    """From the view to the photo."""
    view: Floats

    @classmethod
    def of(cls, found: Detections) -> "Surroundings":
        (face,) = found.faces
        (left, top, right, bottom), step = face.box, face.width / FACE
        corner = complex(left + right, top + bottom) / 2 - step * _MIDDLE
        frame = Similarity(step, corner)
        return cls(found.to_photo @ frame, _view(found.picture, frame))

    def motion_to(self, later: "Surroundings", found: Detections) -> Motion | None:
        """`later` is of `found`. None if the face has not moved yet."""
        frame = found.to_photo.inverse() @ self.place
        there = _view(found.picture, frame)
        face = _change(self.view[_FACE], there[_FACE])
        if face < MOVED:
            return None
        shown = _is_scene(_PIXELS) & _is_scene(_moved(later.place.inverse() @ self.place))
        shown &= _is_inside(found.picture, _moved(frame))
        scene = _change(self.view[shown], there[shown])
        if scene < min(STILL, face / STILLER):
            return Motion.AGAINST_SCENE
        if scene > CARRIED and _correlation_by_homography(self.view, later.view) > FLAT:
            return Motion.FLAT
        return Motion.UNTELLING


def _view(picture: Picture, frame: Similarity) -> Floats:
    grey = picture.sample(frame, (SIDE, SIDE)).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3))


def _moved(pose: Similarity) -> Array:
    """Where it takes each pixel of a view."""
    return np.asarray(pose.turn * _PIXELS + pose.shift)


def _is_scene(at: Array) -> Array:
    """Beside and above the head in a view, without the hair and the shoulders."""
    x, y = (at - _MIDDLE).real / FACE, (at - _MIDDLE).imag / FACE
    return np.asarray((np.hypot(x / 0.85, (y + 0.25) / 1.15) > 1) & (y < 0.4))


def _is_inside(picture: Picture, at: Array) -> Array:
    x, y = at.real, at.imag
    return np.asarray((x > 0) & (x < picture.width) & (y > 0) & (y < picture.height))


def _change(before: Floats, after: Floats) -> float:
    floor = NOISE * before.size + 1e-6
    return float((np.sum((before - after) ** 2) + floor) / (np.sum(before**2 + after**2) + floor))


def _correlation_by_homography(before: Floats, after: Floats) -> float:
    middle = before[MARGIN:-MARGIN, MARGIN:-MARGIN]
    start = np.array([[1, 0, MARGIN], [0, 1, MARGIN], [0, 0, 1]], np.float32)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 2e-3
    try:
        return float(cv2.findTransformECC(middle, after, start, cv2.MOTION_HOMOGRAPHY, until)[0])
    except cv2.error:  # It is raised when the fit diverges.
        return 0
