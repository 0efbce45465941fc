"""The costliest file of each kind, and the limit in megapixels that docs/photos.md gives it."""

import io
import math

import cv2
import numpy as np
import pillow_heif
import skimage.data
import tifffile
from PIL import ExifTags, Image

from tests.support.faces import saved

TURNED = Image.Exif()
TURNED[ExifTags.Base.Orientation] = 6


def of_megapixels(megapixels):
    """The astronaut on her side, as a phone held upright stores her. Blocks keep files small."""
    side = math.isqrt(int(megapixels * 10**6)) // 2 * 2
    image = Image.fromarray(skimage.data.astronaut()[:256, 96:352])
    return image.transpose(Image.Transpose.ROTATE_90).resize((side, side), Image.Resampling.NEAREST)


def upright(image):
    return image.transpose(Image.Transpose.ROTATE_270)


def with_alpha(image):
    image = image.convert("RGBA")
    image.putpixel((0, 0), (0, 0, 0, 0))
    return image


def deep(image):
    return np.asarray(image).astype(np.uint16) * 257


def turned(kind, mode="RGB", **options):
    def save(image):
        image = with_alpha(image) if mode == "RGBA" else image.convert(mode)
        return saved(image, kind, exif=TURNED.tobytes(), **options)

    return save


def heic(image, bits=8, **options):
    mode, pixels = (image.mode, image) if bits == 8 else (f"{image.mode};16", deep(image))
    options |= {"quality": 30, "enc_params": {"preset": "ultrafast"}, "exif": TURNED.tobytes()}
    heif = pillow_heif.from_bytes(mode, image.size, pixels.tobytes())
    heif.save(file := io.BytesIO(), **{"chroma": 420, **options})
    return file.getvalue()


def one_strip_tiff(image):
    pixels = deep(with_alpha(upright(image)))
    options = {"compression": "zlib", "extrasamples": ["unassalpha"], "rowsperstrip": len(pixels)}
    tifffile.imwrite(file := io.BytesIO(), pixels, **options)
    return file.getvalue()


def deep_avif(image):
    options = [cv2.IMWRITE_AVIF_DEPTH, 12, cv2.IMWRITE_AVIF_SPEED, 10, cv2.IMWRITE_AVIF_QUALITY, 50]
    return cv2.imencode(".avif", deep(with_alpha(upright(image))) >> 4, options)[1].tobytes()


def deep_png(image):
    return saved(Image.fromarray(deep(upright(image).convert("L"))), "PNG", compress_level=1)


KINDS = {
    "baseline JPEG": (128, turned("JPEG")),
    "CMYK JPEG": (128, turned("JPEG", "CMYK")),
    "progressive JPEG": (128, turned("JPEG", progressive=True)),
    "progressive 4:2:2 JPEG": (128, turned("JPEG", progressive=True, subsampling=1)),
    "progressive 4:4:4 JPEG": (89, turned("JPEG", progressive=True, subsampling=0)),
    "progressive CMYK JPEG": (67, turned("JPEG", "CMYK", progressive=True)),
    "phone HEIC": (112, lambda image: heic(image, tile_size=512)),
    "untiled HEIC": (112, heic),
    "10-bit HEIC": (68, lambda image: heic(image, 10, tile_size=512)),
    "odd HEIC": (52, lambda image: heic(image.crop((1, 1, *image.size)))),
    "10-bit HEIC with alpha": (26, lambda image: heic(with_alpha(image), 10, chroma=444)),
    "PNG with alpha": (128, turned("PNG", "RGBA", compress_level=1)),
    "16-bit PNG": (128, deep_png),
    "GIF": (128, lambda image: saved(upright(image).convert("P"), "GIF", transparency=255)),
    "TIFF with alpha": (
        128,
        lambda image: saved(with_alpha(upright(image)), "TIFF", compression="tiff_deflate"),
    ),
    "turned TIFF": (67, turned("TIFF", compression="tiff_deflate")),
    "16-bit TIFF in one strip": (34, one_strip_tiff),
    "WebP": (32, turned("WEBP", "RGBA", method=0)),
    "lossless WebP": (32, turned("WEBP", "RGBA", method=0, lossless=True, quality=0)),
    "4:4:4 AVIF with alpha": (26, turned("AVIF", "RGBA", speed=10, subsampling="4:4:4")),
    "12-bit AVIF": (26, deep_avif),
}
