import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mien_service.images import MAX_BYTES, ImageError, Photo, encode_jpeg, encode_png
from tests.interfaces.photos import VARIANTS, portrait, saved, turned

CLEAN = portrait()


def distance(pixels, image):
    grey = Image.fromarray(pixels).convert("L")
    return np.abs(np.asarray(grey, float) - np.asarray(image.convert("L"), float)).mean()


def refusal(data):
    with pytest.raises(ImageError) as caught:
        Photo(data).decode()
    return caught.value.code, caught.value.detail


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("colour", [True, False])
def test_every_format_gives_the_clean_pixels(variant, colour):
    photo = Photo(VARIANTS[variant](CLEAN))
    assert (photo.width, photo.height) == CLEAN.size
    for reduce in (1, 4):
        pixels, scale = photo.decode(reduce, colour), photo.scale(reduce)
        assert (scale, pixels.dtype) == (reduce, np.uint8)
        assert pixels.flags.c_contiguous and pixels.flags.writeable
        assert colour or pixels.ndim == 2
        assert distance(pixels, CLEAN.reduce(reduce)) < 4


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_undone(kind, orientation):
    small = CLEAN.reduce(2)
    photo = Photo(turned(small, orientation, kind))
    assert (photo.width, photo.height) == small.size
    assert distance(photo.decode(), small) < 4


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("size", [(401, 303), (407, 305)])
def test_a_scaled_decode_keeps_coordinates(orientation, size):
    image = Image.new("L", size)
    image.paste(255, (100, 60, 164, 124))
    photo = Photo(turned(image, orientation, "JPEG"))
    pixels, scale = photo.decode(11), photo.scale(11)
    rows, columns = np.indices(pixels.shape)
    weights = np.where(pixels > 8, pixels, 0)
    centre = np.array([np.average(axis, weights=weights) for axis in (columns, rows)])
    assert scale == 8
    assert (centre + 0.5) * scale - 0.5 == pytest.approx([131.5, 91.5], abs=1.5)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from(["baseline JPEG", "webcam JPEG", "CMYK JPEG", "PNG"]),
    st.tuples(st.integers(32, 99), st.integers(32, 99)),
    st.integers(0, 20),
)
def test_the_scale_returned_is_the_scale_decoded(variant, size, reduce):
    photo = Photo(VARIANTS[variant](CLEAN.resize(size)))
    pixels, scale = photo.decode(reduce), photo.scale(reduce)
    assert scale <= max(reduce, 1)
    assert pixels.shape[1::-1] == pytest.approx(np.divide(size, scale), abs=0.5)


@pytest.mark.parametrize("variant", ["baseline JPEG", "CMYK JPEG", "HEIC"])
def test_colour_is_red_green_blue(variant):
    pixels = Photo(VARIANTS[variant](Image.new("RGB", (64, 64), (200, 90, 20)))).decode()
    assert pixels[32, 32].tolist() == pytest.approx([200, 90, 20], abs=4)


def test_colour_hidden_by_transparency_stays_hidden():
    image = CLEAN.copy()
    image.putalpha(0)
    assert Photo(saved(image, "PNG")).decode().min() == 255


def test_unreadable_metadata_is_ignored():
    data = saved(CLEAN, "PNG", exif=b"Exif\0\0nonsense")
    assert distance(Photo(data).decode(), CLEAN) == 0


def test_each_unusable_file_has_its_own_message():
    assert refusal(b"") == ("bad_image", "The file is empty.")
    assert refusal(b"%PDF-1.7 and so on")[0] == "unsupported_image"
    assert refusal(saved(CLEAN, "PCX"))[0] == "unsupported_image"
    assert refusal(saved(CLEAN.resize((8, 9)), "PNG")) == (
        "bad_image",
        "The image is only 8 x 9 pixels, too small to hold a face.",
    )


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name != "MPO"])
@pytest.mark.parametrize("kept", [0.001, 0.6])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_truncated_file_is_refused(variant, kept):
    data = VARIANTS[variant](CLEAN)
    code, detail = refusal(data[: 20 + int(len(data) * kept)])
    assert code == "bad_image"
    assert "truncated" in detail


def png_claiming(width, height):
    data = saved(Image.new("L", (32, 32)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("size", [(12_000, 11_000), (30_000, 30_000), (40_000, 100)])
def test_too_many_pixels_are_refused_from_the_header(size):
    with pytest.raises(ImageError) as caught:
        Photo(png_claiming(*size))
    assert caught.value.code == "too_large"


def test_the_limits_are_above_real_cameras():
    assert Photo(png_claiming(12_100, 9_100)).width == 12_100
    assert Photo(saved(CLEAN, "JPEG").ljust(30 * 2**20, b"\0")).width == CLEAN.width
    assert refusal(saved(CLEAN, "JPEG").ljust(MAX_BYTES + 1, b"\0"))[0] == "too_large"


SMALL_FILES = [make(CLEAN.resize((48, 40))) for make in VARIANTS.values()]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(SMALL_FILES), st.dictionaries(st.integers(0, 400), st.integers(0, 255)))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_file_decodes_at_its_stated_size_or_is_refused(data, changes):
    damaged = bytearray(data)
    for place, value in changes.items():
        damaged[place % len(data)] = value
    try:
        photo = Photo(bytes(damaged))
        pixels = photo.decode()
    except ImageError:
        return
    assert pixels.shape[:2] == (photo.height, photo.width)


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_encoded_files_hold_the_pixels_and_no_metadata(mode):
    pixels = np.asarray(CLEAN.convert(mode))
    assert np.array_equal(Photo(encode_png(pixels)).decode(), pixels)
    assert np.abs(Photo(encode_jpeg(pixels)).decode() - pixels.astype(float)).mean() < 3
    assert not Image.open(io.BytesIO(encode_jpeg(pixels))).getexif()


JPEGS = ["baseline JPEG", "progressive JPEG", "grey JPEG", "CMYK JPEG", "webcam JPEG"]


@pytest.mark.parametrize("variant", JPEGS)
@pytest.mark.parametrize("reduce", [1, 4])
def test_a_jpeg_needs_no_end_marker(variant, reduce):
    data = VARIANTS[variant](CLEAN)
    assert distance(Photo(data[:-2]).decode(reduce), CLEAN.reduce(reduce)) < 4
    assert refusal(data[:-100])[0] == "bad_image"


@pytest.mark.parametrize("variant", ["PNG with alpha", "PNG with a palette", "16-bit PNG", "HEIC"])
@pytest.mark.parametrize("reduce", [1, 8])
def test_strips_of_rows_join_up(variant, reduce):
    large = CLEAN.resize((1000, 808))
    assert distance(Photo(VARIANTS[variant](large)).decode(reduce), large.reduce(reduce)) < 4
