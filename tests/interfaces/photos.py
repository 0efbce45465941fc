"""One photo, saved in each of the ways that cameras and programs save them."""

import numpy as np
import pillow_heif
import skimage.data
from PIL import ExifTags, Image

from tests.support import faces

pillow_heif.register_heif_opener()

# What a camera held that way writes: the inverse of what a viewer then does.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
QUICKLY = {
    "AVIF": {"speed": 10},
    "HEIF": {"enc_params": {"preset": "ultrafast"}},
}


def portrait():
    """The astronaut's head and shoulders, wider than high."""
    return Image.fromarray(skimage.data.astronaut()[:256, 64:384])


def saved(image, kind, **options):
    return faces.saved(image, kind, **QUICKLY.get(kind, {}), **options)


def turned(image, orientation, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = image.transpose(STORED_AS[orientation]) if orientation > 1 else image
    quality = {} if kind == "TIFF" else {"quality": 90}
    return saved(stored, kind, exif=exif.tobytes(), **quality)


def sixteen_bits(image):
    return Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)


def padded_jpeg(image):
    """Many webcams leave stray bytes before the end marker."""
    data = saved(image, "JPEG", quality=90)
    return data[:-2] + bytes(40) + data[-2:]


VARIANTS = {
    "baseline JPEG": lambda image: saved(image, "JPEG", quality=90),
    "progressive JPEG": lambda image: saved(image, "JPEG", quality=90, progressive=True),
    "grey JPEG": lambda image: saved(image.convert("L"), "JPEG", quality=90),
    "CMYK JPEG": lambda image: saved(image.convert("CMYK"), "JPEG", quality=90),
    "webcam JPEG": padded_jpeg,
    "MPO": lambda image: saved(
        image, "MPO", quality=90, save_all=True, append_images=[image.rotate(180)]
    ),
    "PNG": lambda image: saved(image, "PNG"),
    "PNG with alpha": lambda image: saved(image.convert("RGBA"), "PNG"),
    "grey PNG with alpha": lambda image: saved(image.convert("LA"), "PNG"),
    "PNG with a palette": lambda image: saved(image.quantize(), "PNG"),
    "16-bit PNG": lambda image: saved(sixteen_bits(image), "PNG"),
    "WebP": lambda image: saved(image, "WEBP", quality=90),
    "AVIF": lambda image: saved(image, "AVIF", quality=90),
    "HEIC": lambda image: saved(image, "HEIF", quality=70),
    "TIFF": lambda image: saved(image, "TIFF", compression="tiff_lzw"),
    "16-bit TIFF": lambda image: saved(sixteen_bits(image), "TIFF"),
    "BMP": lambda image: saved(image, "BMP"),
    "GIF": lambda image: saved(image, "GIF"),
    "PGM": lambda image: saved(image.convert("L"), "PPM"),
    "16-bit PGM": lambda image: saved(sixteen_bits(image), "PPM"),
}
