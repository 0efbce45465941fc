"""When a whole frame is searched for faces, and for how small ones."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from mien_models.arrays import Pixels
from mien_models.detection.detector import SMALLEST, sought
from mien_models.visits.frames import FrameReader
from mien_models.visits.timing import Timing
from mien_models.visits.track import Track

SMALL = 1 / 32
"""Of the longer side: the narrowest face that is followed by default."""
CELLS, CHANGED_LEVELS = 64, 12
"""A cell has moved if it changes by so many levels. The longer side has so many cells."""
ABOVE, HEAD, SHOULDERS = 2, 1.3, 2.2
"""In face widths from the face's centre: where a followed person's own motion is expected."""


class ScanSchedule:
    """Every frame while nobody is followed. After that, when something else has moved."""

    def __init__(self, min_face: float | None, timing: Timing) -> None:
        self._min_face, self._timing = min_face, timing
        self._checked = self._small_scanned = -math.inf
        self._small_owed = False
        """The last scan passed over small faces, so one may have come unseen."""
        self._cells: Pixels = np.zeros(0, np.uint8)
        """At the last scan. Those that showed a followed person are 0."""

    def is_due(self, frame: FrameReader, now: float, tracks: Sequence[Track]) -> bool:
        timing = self._timing
        pause = timing.scan_small_following if self._small_owed else timing.scan_anyway
        if not tracks or now + timing.jitter >= self._small_scanned + pause:
            return True
        if now + timing.jitter < self._checked + timing.scan_motion:
            return False
        self._checked = now
        cells, before = _cells(frame, tracks), self._cells
        if cells.shape != before.shape:
            return True
        moved = (cv2.absdiff(cells, before) > CHANGED_LEVELS) & (cells > 0) & (before > 0)
        # Anything that is narrower than two cells is not a face.
        return bool((moved[1:, 1:] & moved[1:, :-1] & moved[:-1, 1:] & moved[:-1, :-1]).any())

    def min_face(self, frame: FrameReader, now: float, following: bool) -> float:
        """For a scan that begins now."""
        smallest = self._min_face or max(SMALLEST, SMALL * frame.longer)
        timing = self._timing
        pause = timing.scan_small_following if following else timing.scan_small
        if now + timing.jitter < self._small_scanned + pause:
            large = max(smallest, sought(frame.longer, None))
            self._small_owed = large > smallest
            return large
        self._small_scanned, self._small_owed = now, False
        return smallest

    def note_scan(self, frame: FrameReader, now: float, tracks: Sequence[Track]) -> None:
        if tracks:
            self._checked, self._cells = now, _cells(frame, tracks)


def _cells(frame: FrameReader, tracks: Sequence[Track]) -> Pixels:
    side = frame.longer / CELLS
    size = math.ceil(frame.width / side), math.ceil(frame.height / side)
    cells = np.maximum(frame.grey_view(side, side / 2 * (1 + 1j), size), 1)
    for track in tracks:
        x, y, width = track.centre.real / side, track.centre.imag / side, track.width / side
        for reach, top in ((HEAD, y - ABOVE * width), (SHOULDERS, y + width / 2)):
            corners = (round(x - reach * width), round(top)), (round(x + reach * width), size[1])
            cv2.rectangle(cells, *corners, 0, cv2.FILLED)
    return cells
