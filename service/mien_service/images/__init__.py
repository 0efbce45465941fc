"""Photos in any ordinary format, to and from upright pixels."""

from mien_service.images.encoding import encode_jpeg, encode_png
from mien_service.images.header import MAX_BYTES, MAX_PIXELS, ImageError, formats_of
from mien_service.images.photo import Photo

__all__ = [
    "MAX_BYTES",
    "MAX_PIXELS",
    "ImageError",
    "Photo",
    "encode_jpeg",
    "encode_png",
    "formats_of",
]
