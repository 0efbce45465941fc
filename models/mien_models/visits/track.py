"""Following one face from frame to frame, by the normalised correlation of a small patch."""

import cv2
import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.landmarks.face import Face
from mien_models.visits.frames import FrameReader, centre_of

PATCH, WINDOW = 24, 64
"""The pixels across a face, and across the square in which it is sought in the next frame."""
MARGIN = 5
"""The reach of the band-pass filter."""
LEAST_CHANGE, MOST_CHANGE = 0.15, 0.35
SUDDEN = 1.7
"""A change is one minus the correlation. Another face in the same place shows as a change of this
many times the usual, within those bounds."""


class Track:
    """The patch is too coarse to show who it is, and is replaced with each frame."""

    def __init__(self, frame: FrameReader, face: Face) -> None:
        self._usual_change = 0.0
        self.place(frame, face)

    @property
    def width(self) -> float:
        return self._size.real

    @property
    def box(self) -> tuple[int, int, int, int]:
        first, last = self.centre - self._size / 2, self.centre + self._size / 2
        return round(first.real), round(first.imag), round(last.real), round(last.imag)

    def distance(self, face: Face) -> float:
        """In face widths."""
        return abs(centre_of(face) - self.centre) / max(self.width, face.width)

    def place(self, frame: FrameReader, face: Face) -> None:
        left, top, right, bottom = face.box
        self.centre, self._size = centre_of(face), complex(right - left, bottom - top)
        self._patch = self._view(frame, PATCH + 2 * MARGIN)[MARGIN:-MARGIN, MARGIN:-MARGIN]

    def follow(self, frame: FrameReader) -> bool:
        """Move with the face. False if it has gone, or may have been replaced."""
        window = self._view(frame, WINDOW)
        correlations = cv2.matchTemplate(window, self._patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, corner = cv2.minMaxLoc(correlations)
        change, usual = 1 - best, self._usual_change
        if change > MOST_CHANGE:
            return False
        column, row = corner
        x, y = column + _peak(correlations[row], column), row + _peak(correlations[:, column], row)
        self.centre += (complex(x, y) - (WINDOW - PATCH) / 2 * (1 + 1j)) * self.width / PATCH
        middle = (PATCH - 1) / 2
        self._patch = np.asarray(
            cv2.getRectSubPix(window, (PATCH, PATCH), (x + middle, y + middle))
        )
        self._usual_change = (usual + change) / 2
        return change <= max(LEAST_CHANGE, SUDDEN * usual)

    def _view(self, frame: FrameReader, side: int) -> Floats:
        """Band-passed: noise and shading say nothing of whose face it is."""
        step = self.width / PATCH
        corner = self.centre - step * (side - 1) / 2 * (1 + 1j)
        grey = frame.grey_view(step, corner, (side, side)).astype(np.float32)
        return np.asarray(
            cv2.GaussianBlur(grey, (5, 5), 0.7) - cv2.GaussianBlur(grey, (11, 11), 2.5)
        )


def _peak(values: Array, at: int) -> float:
    """From the greatest value to the top of the parabola through it and its neighbours."""
    if not 0 < at < len(values) - 1:
        return 0
    before, top, after = values[at - 1 : at + 2].tolist()
    return float((after - before) / (2 * (2 * top - before - after) + 1e-9))
