"""Telling a frozen picture from a still scene."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from mien_service.images.video import Frame

SAMPLES_ACROSS = 320
NOISE = 0.5
"""Grey levels. On average a still scene's key frames differ by more, and one picture's by less."""
CHANGE = 48
"""No encoder's error is this large, but the tick of a camera's clock is."""
KEY_FRAMES = 4
REPEAT_SECONDS = 3


class FreezeDetector:
    """A sensor's noise makes every frame differ, unless the encoder drops it between key frames.

    An encoder that is fed one picture does not repeat itself exactly either. So a stream is frozen
    if a frame has just repeated, and no key frame brings noise of its own.
    """

    def __init__(self) -> None:
        self._last: NDArray[np.int16] | None = None
        self._key_frames = deque[NDArray[np.int16]](maxlen=KEY_FRAMES)
        self._repeated_at, self._has_changed = -math.inf, False

    def is_frozen(self, frame: Frame) -> bool:
        """Since the last `restart`. It must be shown every frame."""
        samples = frame.samples(SAMPLES_ACROSS).astype(np.int16)
        if self._last is None or self._last.shape != samples.shape:
            self._key_frames.clear()
        else:
            step = np.abs(samples - self._last).max()
            self._repeated_at = frame.time if step == 0 else self._repeated_at
            self._has_changed |= bool(step > CHANGE)
        if frame.is_key:
            self._has_changed |= all(np.abs(samples - k).mean() > NOISE for k in self._key_frames)
            self._key_frames.append(samples)
        self._last = samples
        return frame.time - self._repeated_at < REPEAT_SECONDS and not self._has_changed

    def restart(self) -> None:
        self._has_changed = False
