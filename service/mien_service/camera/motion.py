"""Which frames are worth sending to the service."""

import math
from collections.abc import Sequence

import numpy as np

from mien_models.arrays import Pixels
from mien_service.camera.settings import Zone
from mien_service.images.video import Frame
from mien_service.schemas.watch import FollowedFace

THUMBNAIL = 160
"""Pixels on the longer side. Each averages enough of the frame's to hide the sensor's noise."""
CHANGE, MOVED_SHARE = 10, 0.0015
"""Something has moved if this share of the thumbnail has changed by so many grey levels."""
SETTLE_SECONDS = 2
"""After motion: long enough for the service to decide a visit, or to see that it has ended."""
STILL_INTERVAL, EMPTY_INTERVAL = 0.5, 2
"""Seconds between frames when nothing moves: with a face in view, and with none."""
BLACK, LIT_SHARE = 12, 0.02
"""A view is black if less than this share is above that grey level. A clock may still show."""
JITTER = 0.25
"""The share of an interval by which a frame may come early."""


class MotionGate:
    """Frames are compared with the last one sent, so slow motion adds up."""

    def __init__(self, max_rate: float, zone: Zone | None = None) -> None:
        self.faces: Sequence[FollowedFace] = ()
        """From the service's last answer."""
        self.is_black = False
        self._shortest, self._zone = (1 - JITTER) / max_rate, zone or (0, 0, 1, 1)
        self._sent: Pixels | None = None
        self._sent_at = self._moved_at = -math.inf

    def admits(self, frame: Frame, is_frozen: bool = False) -> bool:
        """A frozen or black view is not sent, so that the service finds the camera offline."""
        waited = frame.time - self._sent_at
        if waited < self._shortest:
            return False
        whole = frame.pixels(THUMBNAIL, colour=False)
        self.is_black = not self.faces and bool(np.mean(whole > BLACK) < LIT_SHARE)
        thumbnail = _inside(whole, self._zone)
        if self._sent is None or _differ(thumbnail, self._sent):
            self._moved_at = frame.time
        elif waited < self._still_interval(frame.time, is_frozen or self.is_black):
            return False
        self._sent, self._sent_at = thumbnail, frame.time
        return True

    def resend(self) -> None:
        """The last frame did not reach the service, so the next one counts as motion."""
        self._sent = None

    def _still_interval(self, now: float, is_dead: bool) -> float:
        is_settling = now - self._moved_at < SETTLE_SECONDS
        if is_settling:
            return 0 if any(face.state == "pending" for face in self.faces) else STILL_INTERVAL
        return math.inf if is_dead else STILL_INTERVAL if self.faces else EMPTY_INTERVAL


def _inside(pixels: Pixels, zone: Zone) -> Pixels:
    left, top, right, bottom = np.multiply(zone, pixels.shape[::-1] * 2)
    return pixels[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]


def _differ(one: Pixels, other: Pixels) -> bool:
    if one.shape != other.shape:
        return True
    return bool(np.mean(np.abs(one.astype(np.int16) - other) > CHANGE) > MOVED_SHARE)
