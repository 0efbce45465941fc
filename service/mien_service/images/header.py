"""What a file's first bytes say: its format, its size, and whether it is within the limits."""

import io
import warnings

import pillow_heif
from PIL import ExifTags, Image

from mien_service.images.errors import ImageError, reading
from mien_service.images.memory import MAX_PIXELS, WEBP, Footprint

MAX_BYTES = 64_000_000
MAX_SIDE = 32_000  # OpenCV's warps address pixels with 16 bits.
MIN_SIDE = 32
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")

Image.init()
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow checks this before it allocates anything, but up to twice the limit it only warns.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("error", Image.DecompressionBombWarning)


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
    canvas = _webp_canvas(data) if formats == ["WEBP"] else 0
    check_pixels(canvas, "WEBP", WEBP)
    with reading(formats[-1], WEBP.total(canvas, len(data))):
        image = Image.open(io.BytesIO(data), formats=formats)
    size = f"{image.width} x {image.height} pixels"
    if min(image.size) < MIN_SIDE:
        raise ImageError("bad_image", f"The image is only {size}, too small to hold a face.")
    if max(image.size) > MAX_SIDE:
        raise ImageError("too_large", f"The image is {size}; a side may have {MAX_SIDE:,}.")
    return image


def check_pixels(pixels: int, format_name: str, footprint: Footprint) -> None:
    if pixels > (limit := footprint.max_megapixels) * 10**6:
        detail = (
            f"The image is over the limit of {limit} megapixels for this kind of {format_name}."
        )
        raise ImageError("too_large", f"{detail} Send it smaller, or as a baseline JPEG.")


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


def _webp_canvas(data: bytes) -> int:
    """Its pixels, by RFC 9649. Pillow allocates the canvas before it tells the size."""

    def field(start: int, shift: int, bits: int) -> int:
        return (int.from_bytes(data[start : start + 4], "little") >> shift) & ((1 << bits) - 1)

    if data[12:16] == b"VP8X":
        return (field(24, 0, 24) + 1) * (field(27, 0, 24) + 1)
    if data[12:16] == b"VP8L":
        return (field(21, 0, 14) + 1) * (field(21, 14, 14) + 1)
    return field(26, 0, 14) * field(28, 0, 14)
