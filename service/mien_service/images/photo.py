"""An uploaded photo, decoded to the pixels that a viewer would show."""

import math

import cv2
import numpy as np

from mien_models.arrays import Pixels
from mien_service.images.decoders import decode_heif, decode_image, decode_jpeg
from mien_service.images.errors import ImageError, reading
from mien_service.images.header import check_pixels, open_image, orientation_of
from mien_service.images.memory import DECODED_BYTES, FIXED_MEMORY, MAX_MEMORY, footprint_of

SCALES = (1, 2, 4, 8)
GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "F")
FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""For each EXIF orientation, OpenCV's flip. From 5 on, a transposition comes first."""


class Photo:
    """Making one reads the header only, so a file past the limits costs nothing."""

    def __init__(self, data: bytes) -> None:
        image = open_image(data)
        self.data = data
        self.format = str(image.format)
        self.reduces_cheaply = self._is_jpeg = self.format in ("JPEG", "MPO")
        self._mode = image.mode
        self._stored_size = image.size
        self._orientation = orientation_of(image)
        self.width, self.height = image.size[::-1] if self._orientation > 4 else image.size

        with reading(self.format, FIXED_MEMORY):
            footprint = footprint_of(image, data)
        check_pixels(self.width * self.height, self.format, footprint)
        self._decoder_memory = footprint.total(self.width * self.height, len(data))
        self._scales = [scale for scale in SCALES if self._memory_at(scale) <= MAX_MEMORY]
        if not self._scales:
            detail = "The image has too many pixels for a file of its size. Send it smaller."
            raise ImageError("too_large", detail)

    @property
    def memory(self) -> int:
        """The most bytes that reading it takes, with the pixels that stay. At most `MAX_MEMORY`."""
        return self._memory_at(self._scales[0])

    def scale(self, reduce: int) -> int:
        return max((step for step in self._scales if step <= reduce), default=self._scales[0])

    def decode(self, reduce: int = 1, colour: bool = True) -> Pixels:
        """Upright pixels at 1/1, 1/2, 1/4 or 1/8 size.

        The `scale` is at most `reduce`, unless that many pixels would pass `MAX_MEMORY`. A pixel
        centre `p` lies at `(p + 0.5) * scale - 0.5` in the full photo. A grey photo is decoded as
        grey even if `colour` is asked for.
        """
        scale = self.scale(reduce)
        mode = "RGB" if colour and self._mode not in GREY_MODES else "L"
        # A last row or column that is mostly padding would shift the picture when it is flipped.
        width, height = (math.floor(side / scale + 0.5) for side in self._stored_size)
        with reading(self.format, self._memory_at(scale)):
            pixels = self._stored_pixels(scale, mode)[:height, :width]
            if self._orientation > 4:
                pixels = cv2.transpose(pixels)
            if self._orientation in FLIP_CODES:
                pixels = cv2.flip(pixels, FLIP_CODES[self._orientation])
            return np.ascontiguousarray(pixels)

    def _memory_at(self, scale: int) -> int:
        return self._decoder_memory + int(DECODED_BYTES * self.width * self.height / scale**2)

    def _stored_pixels(self, scale: int, mode: str) -> Pixels:
        if self._is_jpeg:
            return decode_jpeg(self.data, self._stored_size, scale, mode, self._mode == "CMYK")
        if self.format == "HEIF":
            return decode_heif(self.data, scale, mode)
        return decode_image(open_image(self.data), scale, mode)
