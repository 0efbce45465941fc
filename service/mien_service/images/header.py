"""What a file's first bytes say: its format, its size, and whether it is within the limits."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import pillow_heif
from PIL import ExifTags, Image

MAX_BYTES = 64_000_000
MAX_PIXELS = 128_000_000
MAX_SIDE = 32_000  # OpenCV's warps address pixels with 16 bits.
MIN_SIDE = 32
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")

Image.init()
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow checks this before it allocates anything, but up to twice the limit it only warns.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("error", Image.DecompressionBombWarning)


class ImageError(ValueError):
    """A file cannot be used as a photo. The caller adds which upload it was."""

    def __init__(
        self, code: Literal["bad_image", "unsupported_image", "too_large"], detail: str
    ) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


def formats_of(data: bytes) -> list[str]:
    """The supported formats whose signature is in the first 16 bytes."""
    return [name for name in FORMATS if (fits := Image.OPEN[name][1]) and fits(data[:16])]


def open_image(data: bytes) -> Image.Image:
    """The image, with no pixel decoded yet."""
    if not data:
        raise ImageError("bad_image", "The file is empty.")
    if len(data) > MAX_BYTES:
        raise ImageError("too_large", f"The file is over the limit of {MAX_BYTES // 10**6} MB.")
    if not (formats := formats_of(data)):
        raise ImageError(
            "unsupported_image",
            "The file is not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PGM image.",
        )
    with reading(formats[-1]):
        image = Image.open(io.BytesIO(data), formats=formats)
    size = f"{image.width} x {image.height} pixels"
    if min(image.size) < MIN_SIDE:
        raise ImageError("bad_image", f"The image is only {size}, too small to hold a face.")
    if max(image.size) > MAX_SIDE:
        raise ImageError("too_large", f"The image is {size}; a side may have {MAX_SIDE:,}.")
    return image


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation still to be applied to the decoded pixels."""
    if image.format == "TIFF":  # Its decoder turns the image by itself.
        return 1
    try:
        # PNG's override would decode every pixel to look for metadata behind them.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a photo with unreadable metadata as it is stored.
        return 1
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


@contextmanager
def reading(format_name: str) -> Iterator[None]:
    """Turn whatever a decoder raises into an `ImageError`."""
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        detail = f"The image is over the limit of {MAX_PIXELS // 10**6} megapixels."
        raise ImageError("too_large", detail) from error
    except Exception as error:  # Pillow's plugins share no exception type.
        detail = f"The {format_name} file is truncated or damaged."
        raise ImageError("bad_image", detail) from error
