"""Photos in any ordinary format, to and from upright pixels."""

from mien_service.images.encoding import encode_jpeg, encode_png
from mien_service.images.errors import ImageError
from mien_service.images.header import MAX_BYTES, formats_of
from mien_service.images.memory import MAX_MEMORY, MAX_PIXELS, TOTAL_MEMORY
from mien_service.images.photo import Photo

__all__ = [
    "MAX_BYTES",
    "MAX_MEMORY",
    "MAX_PIXELS",
    "TOTAL_MEMORY",
    "ImageError",
    "Photo",
    "encode_jpeg",
    "encode_png",
    "formats_of",
]
