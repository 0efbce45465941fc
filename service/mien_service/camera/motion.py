"""Which frames are worth sending to the service."""

import math
from collections.abc import Sequence

import numpy as np

from mien_models.arrays import Pixels
from mien_service.images.video import Frame
from mien_service.schemas.watch import FollowedFace

THUMBNAIL = 160
"""Pixels on the longer side. Each averages enough of the frame's to hide the sensor's noise."""
CHANGE, MOVED_SHARE = 10, 0.0015
"""Something has moved if this share of the thumbnail has changed by so many grey levels."""
SETTLE_SECONDS = 2
"""After motion: long enough for the service to decide a visit, or to see that it has ended."""
STILL_INTERVAL, EMPTY_INTERVAL = 0.5, 5
"""Seconds between frames when nothing moves: with a face in view, and with none."""
JITTER = 0.25
"""The share of an interval by which a frame may come early."""


class MotionGate:
    """Frames are compared with the last one sent, so slow motion adds up."""

    def __init__(self, max_rate: float) -> None:
        self.faces: Sequence[FollowedFace] = ()
        """From the service's last answer."""
        self._shortest = (1 - JITTER) / max_rate
        self._sent: Pixels | None = None
        self._sent_at = self._moved_at = -math.inf

    def admits(self, frame: Frame) -> bool:
        waited = frame.time - self._sent_at
        if waited < self._shortest:
            return False
        thumbnail = frame.pixels(THUMBNAIL, colour=False)
        if self._sent is None or _differ(thumbnail, self._sent):
            self._moved_at = frame.time
        elif waited < self._still_interval(frame.time):
            return False
        self._sent, self._sent_at = thumbnail, frame.time
        return True

    def resend(self) -> None:
        """The last frame did not reach the service, so the next one counts as motion."""
        self._sent = None

    def _still_interval(self, now: float) -> float:
        is_settling = now - self._moved_at < SETTLE_SECONDS
        if is_settling and any(face.state == "pending" for face in self.faces):
            return 0
        return STILL_INTERVAL if is_settling or self.faces else EMPTY_INTERVAL


def _differ(one: Pixels, other: Pixels) -> bool:
    if one.shape != other.shape:
        return True
    return bool(np.mean(np.abs(one.astype(np.int16) - other) > CHANGE) > MOVED_SHARE)
