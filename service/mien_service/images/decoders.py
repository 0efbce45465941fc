"""A file's pixels as it stores them, at 1/`scale` size, with no second copy of the whole frame."""

import io
import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pillow_heif
import simplejpeg
from PIL import Image

from mien_models.arrays import Pixels

STRIP_PIXELS = 2**18
END_OF_JPEG = b"\xff\xd9"
READ_AHEAD = bytes(8)
"""libjpeg fills its bit buffer past the last code, unless a marker stops it."""


def decode_jpeg(data: bytes, size: tuple[int, int], scale: int, mode: str, cmyk: bool) -> Pixels:
    """Small cameras leave out the end marker. A file that lacks pixels as well still fails."""
    ended = data.endswith(END_OF_JPEG)
    if not cmyk:
        # Twice as fast as Pillow, but it also refuses some cameras' harmless flaws.
        with suppress(ValueError):
            pixels: Pixels = simplejpeg.decode_jpeg(
                data if ended else data + END_OF_JPEG,
                "RGB" if mode == "RGB" else "GRAY",
                fastupsample=True,
                min_width=math.ceil(size[0] / scale),
                min_height=math.ceil(size[1] / scale),
            )
            return pixels if mode == "RGB" else pixels[..., 0]
    image = Image.open(io.BytesIO(data if ended else data + READ_AHEAD), formats=["JPEG"])
    image.draft(mode, (size[0] // scale, size[1] // scale))
    return decode_image(image, 1, mode)


def decode_heif(data: bytes, scale: int, mode: str) -> Pixels:
    """Pillow's plugin would copy the frame."""
    heif = pillow_heif.open_heif(io.BytesIO(data), remove_stride=False)
    frame, stride = memoryview(heif.data), heif.stride

    def strip(top: int, bottom: int) -> Image.Image:
        size, rows = (heif.size[0], bottom - top), bytes(frame[top * stride : bottom * stride])
        return Image.frombytes(heif.mode, size, rows, "raw", heif.mode, stride)

    return _from_strips(strip, heif.size, scale, mode)


def decode_image(image: Image.Image, scale: int, mode: str) -> Pixels:
    image.load()
    return _from_strips(
        lambda top, bottom: image.crop((0, top, image.width, bottom)), image.size, scale, mode
    )


def _from_strips(
    strip: Callable[[int, int], Image.Image], size: tuple[int, int], scale: int, mode: str
) -> Pixels:
    width, height = size
    shape = math.ceil(height / scale), math.ceil(width / scale)
    pixels = np.empty((*shape, 3) if mode == "RGB" else shape, np.uint8)
    rows = STRIP_PIXELS // width // scale
    for row in range(0, len(pixels), rows):
        flat = _flatten(strip(row * scale, min(height, (row + rows) * scale)), mode)
        pixels[row : row + rows] = np.asarray(flat.reduce(scale))
    return pixels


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
