"""Opening uploads within the worker's memory and time."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mien_models.arrays import Pixels
from mien_models.errors import PhotoRefused
from mien_service.errors import Invalid
from mien_service.images import MAX_MEMORY, TOTAL_MEMORY, ImageError, Photo
from mien_service.inference.jobs import Clip, Upload
from mien_service.runtime.limits import Limit

if TYPE_CHECKING:
    from mien_service.images.video import Frame

MEMORY_WAIT = 5
"""Seconds that an upload waits for others to give back the memory that it needs."""
CLIP_MEMORY = MAX_MEMORY // 2
CLIP_SECONDS, CLIP_FRAMES = 30, 1800
CLIP_STEP = 0.06
"""Seconds. Frames that are closer than this to the one before add little, and are passed over."""


class Uploads:
    def __init__(self) -> None:
        total = Limit(TOTAL_MEMORY, "large photos")
        self._memory = {each: Limit(MAX_MEMORY, "large photos", total) for each in (True, False)}
        """For interactive jobs and for the others, so that an import never holds up the first."""

    @contextmanager
    def photo(self, upload: Upload, interactive: bool = True) -> Iterator[Photo]:
        """Keep none of the photo's pixels beyond the block."""
        with _refusing(upload):
            photo = Photo(upload.data)
            with self._memory[interactive].spend(photo.memory, MEMORY_WAIT):
                yield photo

    @contextmanager
    def clip(self, clip: Clip, deadline: "Deadline") -> Iterator[Iterator["ClipFrame"]]:
        from mien_service.images.video import read_clip  # FFmpeg is large, and seldom needed.

        with (
            _refusing(clip),
            self._memory[True].spend(CLIP_MEMORY, MEMORY_WAIT),
            closing(read_clip(clip.data)) as frames,
        ):
            yield (ClipFrame(frame) for frame in _sampled(frames, deadline))


@dataclass(frozen=True)
class ClipFrame:
    """As a `Photo`."""

    frame: "Frame"
    reduces_cheaply = True

    @property
    def width(self) -> int:
        return self.frame.width

    @property
    def height(self) -> int:
        return self.frame.height

    def scale(self, reduce: int) -> float:
        return float(2 ** int(math.log2(max(reduce, 1))))

    def decode(self, reduce: int, colour: bool) -> Pixels:
        longest = max(self.width, self.height) / self.scale(reduce)
        return self.frame.pixels(math.ceil(longest), colour)


class Deadline:
    """A job of many frames stops itself before its worker would be taken for hung."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def check(self) -> None:
        if time.monotonic() > self._end:
            detail = f"Reading took over {self._seconds:g} seconds. Send fewer or smaller frames."
            raise ImageError("too_large", detail)


def _sampled(frames: Iterator["Frame"], deadline: Deadline) -> Iterator["Frame"]:
    taken = -math.inf
    for count, frame in enumerate(frames):
        deadline.check()
        if count >= CLIP_FRAMES or frame.time > CLIP_SECONDS:
            detail = (
                f"The clip is over the limit of {CLIP_SECONDS} seconds or {CLIP_FRAMES} frames."
            )
            raise ImageError("too_large", detail)
        if frame.time >= taken + CLIP_STEP:
            taken = frame.time
            yield frame


@contextmanager
def _refusing(upload: Upload) -> Iterator[None]:
    try:
        yield
    except (ImageError, PhotoRefused) as error:
        raise Invalid(error.code, f"{upload.name}: {error.detail}") from None
