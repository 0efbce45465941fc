"""A photo that is still to be decoded."""

from dataclasses import dataclass
from typing import Protocol

from mien_models.arrays import Pixels


class Photo(Protocol):
    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    @property
    def reduces_cheaply(self) -> bool:
        """Whether it is quicker to decode small or in grey, as a JPEG or a video's frame is."""

    def scale(self, reduce: int) -> float:
        """From the pixels that `decode` would give to the full size."""

    def decode(self, reduce: int, colour: bool) -> Pixels:
        """Upright, at about 1/`reduce` of the full size."""


@dataclass(frozen=True)
class DecodedPhoto:
    """A `Photo` of pixels that are already in memory."""

    pixels: Pixels
    reduces_cheaply = False

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    def scale(self, reduce: int) -> float:
        return 1.0

    def decode(self, reduce: int, colour: bool) -> Pixels:
        return self.pixels
