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
    def is_jpeg(self) -> bool:
        """Only a JPEG is cheaper to decode at a reduced size."""

    def scale(self, reduce: int) -> float:
        """The scale that `decode` would give."""

    def decode(self, reduce: int, colour: bool) -> tuple[Pixels, float]:
        """Upright pixels at about 1/`reduce` of the full size, and the scale from them to it."""


@dataclass(frozen=True)
class DecodedPhoto:
    """A `Photo` of pixels that are already in memory."""

    pixels: Pixels
    is_jpeg = False

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    def scale(self, reduce: int) -> float:
        return 1.0

    def decode(self, reduce: int, colour: bool) -> tuple[Pixels, float]:
        return self.pixels, 1.0
