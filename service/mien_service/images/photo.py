"""An uploaded photo, decoded to the pixels that a viewer would show."""

import math
from contextlib import suppress

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from mien_models.arrays import Pixels
from mien_service.images.header import open_image, orientation_of, reading

GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "F")
FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""For each EXIF orientation, OpenCV's flip. From 5 on, a transposition comes first."""


class Photo:
    """Making one reads the header only, so a file past the limits costs nothing."""

    def __init__(self, data: bytes) -> None:
        image = open_image(data)
        self.data = data
        self.format = str(image.format)
        self.is_jpeg = self.format in ("JPEG", "MPO")
        self._mode = image.mode
        self._stored_size = image.size
        self._orientation = orientation_of(image)
        self.width, self.height = image.size[::-1] if self._orientation > 4 else image.size

    def decode(self, reduce: int = 1, colour: bool = True) -> tuple[Pixels, float]:
        """Upright pixels at 1/1, 1/2, 1/4 or 1/8 size, and the scale from them to full size.

        The scale is at most `reduce`. A pixel centre `p` lies at `(p + 0.5) * scale - 0.5` in
        the full photo. A grey photo is decoded as grey even if `colour` is asked for.
        """
        scale = max(step for step in (1, 2, 4, 8) if step <= max(reduce, 1))
        pixels = self._stored_pixels(scale, colour and self._mode not in GREY_MODES)
        # A last row or column that is mostly padding would shift the picture when it is flipped.
        width, height = (math.floor(side / scale + 0.5) for side in self._stored_size)
        return _upright(pixels[:height, :width], self._orientation), float(scale)

    def _stored_pixels(self, scale: int, colour: bool) -> Pixels:
        is_jpeg, mode = self.is_jpeg, "RGB" if colour else "L"
        if is_jpeg and self._mode != "CMYK":
            width, height = (math.ceil(side / scale) for side in self._stored_size)
            # Twice as fast as Pillow, but it also refuses some cameras' harmless flaws.
            with suppress(ValueError):
                pixels: Pixels = simplejpeg.decode_jpeg(
                    self.data,
                    "RGB" if colour else "GRAY",
                    fastupsample=True,
                    min_width=width,
                    min_height=height,
                )
                return pixels if colour else pixels[..., 0]
        image = open_image(self.data)
        with reading(self.format):
            if is_jpeg:
                image.draft(mode, (image.width // scale, image.height // scale))
            return np.array(_flatten(image, mode).reduce(1 if is_jpeg else scale))


def _flatten(image: Image.Image, mode: str) -> Image.Image:
    """Eight bits a channel and no transparency. Pillow's `convert` would clip or expose."""
    if image.mode.startswith(("I", "F")):
        white = 1 if image.mode == "F" else 65535
        levels = np.nan_to_num(np.asarray(image, np.float32)).clip(0, white) * (255 / white)
        return Image.fromarray(levels.round().astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode == "LAB":  # It converts to nothing but RGB.
        image = image.convert("RGB")
    return image if image.mode == mode else image.convert(mode)


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation > 4:
        pixels = cv2.transpose(pixels)
    if orientation in FLIP_CODES:
        pixels = cv2.flip(pixels, FLIP_CODES[orientation])
    return np.ascontiguousarray(pixels)
