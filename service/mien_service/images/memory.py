"""The memory that reading a photo takes. `benchmarks/photo_memory.py` checks these figures."""

from dataclasses import dataclass

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile, get_sampling
from PIL.TiffImagePlugin import TiffImageFile

MAX_PIXELS = 128_000_000
TOTAL_MEMORY = 770_000_000
"""Bytes for all the photos in a worker: 1 GiB, less the worker at rest."""
MAX_MEMORY = 710_000_000
"""Bytes for one photo."""
DECODER_MEMORY = 550_000_000
"""The part of that which a decoder may use for a whole frame. It sets each format's limit."""
FIXED_MEMORY = 12_000_000
"""A decoder's threads and tables, and the strip of rows that is being converted."""
DECODED_BYTES = 8.5
"""For each pixel returned: RGB, a grey copy and their pyramids, and a copy while it is turned."""

_SCAN_OF_ONE_COMPONENT = b"\xff\xda\x00\x08\x01"


@dataclass(frozen=True)
class Footprint:
    """What a decoder holds at its peak, however few pixels are asked of it."""

    bytes_per_pixel: float
    file_copies: int = 2

    @property
    def max_megapixels(self) -> int:
        return int(min(MAX_PIXELS, DECODER_MEMORY / max(self.bytes_per_pixel, 1))) // 10**6

    def total(self, pixels: int, file_size: int) -> int:
        return FIXED_MEMORY + int(self.bytes_per_pixel * pixels) + self.file_copies * file_size


WEBP = Footprint(17)
_BY_FORMAT = {
    "WEBP": WEBP,
    "AVIF": Footprint(21),
    "PPM": Footprint(8.5),
    "PNG": Footprint(4.25),
    "BMP": Footprint(4.25),
    "GIF": Footprint(4.25),
}


def footprint_of(image: Image.Image, data: bytes) -> Footprint:
    if isinstance(image, JpegImageFile):
        return _of_jpeg(image, data)
    if isinstance(image, TiffImageFile):
        return _of_tiff(image)
    return _of_heif(image) if image.format == "HEIF" else _BY_FORMAT[str(image.format)]


def _of_jpeg(image: JpegImageFile, data: bytes) -> Footprint:
    """A file in one scan is decoded row by row. Any other needs two bytes for every sample."""
    if not image.info.get("progressive") and _SCAN_OF_ONE_COMPONENT not in data:
        return Footprint(0)
    samples = {1: 2, 2: 1.5}.get(get_sampling(image), len(image.getbands()))
    return Footprint(2.05 * samples)


def _of_tiff(image: TiffImageFile) -> Footprint:
    """The frame, a copy to turn it, and one whole strip or tile."""
    tags, pixels = image.tag_v2, image.width * image.height
    frames = 1 if tags.get(Tag.Orientation, 1) == 1 else 2
    if image.info["compression"] == "raw":
        piece = 0
    elif Tag.TileWidth in tags:
        piece = tags[Tag.TileWidth] * tags[Tag.TileLength]
    else:
        piece = min(pixels, tags[Tag.ImageWidth] * tags.get(Tag.RowsPerStrip, pixels))
    return Footprint(4.05 * frames + 12 * piece / pixels)


def _of_heif(image: Image.Image) -> Footprint:
    """libheif holds the coded planes and RGB. To turn odd sides it first makes them 4:4:4."""
    shallow = image.info["bit_depth"] == 8
    if image.has_transparency_data:
        bytes_per_pixel = 21.0
    elif image.info.get("chroma") == 420 and image.width % 2 == image.height % 2 == 0:
        bytes_per_pixel = 4.9 if shallow else 8
    else:
        bytes_per_pixel = 10.5 if shallow else 21
    return Footprint(bytes_per_pixel, file_copies=2 if "tiling" in image.info else 4)
