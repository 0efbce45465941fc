"""What reading a photo takes. benchmarks/photo_memory.py tries each kind at its full size."""

import subprocess
import sys
from functools import cache

import pytest

from mien_service.errors import Unavailable
from mien_service.images import MAX_MEMORY, ImageError, Photo
from mien_service.images.header import open_image
from mien_service.images.memory import footprint_of
from mien_service.runtime.limits import Limit
from tests.support.large_photos import KINDS, of_megapixels

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PREAMBLE = """
import os, resource, sys, psutil
from mien_models.imaging.picture import Picture
from mien_service.images import Photo
from tests.support.memory import peak_memory, reset_peak
data = sys.stdin.buffer.read()
"""
MEASURE = """
before = reset_peak(os.getpid())
grey = Picture(Photo(data).decode()).grey
print(peak_memory(os.getpid()) - before)
"""
STARVE = """
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 8 * 2**20, -1))
try:
    Photo(data).decode()
except Exception as error:
    print(getattr(error, "code", repr(error)))
"""
SAMPLE = ["progressive JPEG", "CMYK JPEG", "phone HEIC", "TIFF with alpha", "WebP", "12-bit AVIF"]


@cache
def sample(kind):
    return KINDS[kind][1](of_megapixels(4))


def run(script, data):
    command = [sys.executable, "-c", PREAMBLE + script]
    return subprocess.check_output(command, input=data).decode().strip()


@linux_only
@pytest.mark.parametrize("kind", SAMPLE)
def test_a_photo_takes_no_more_than_it_is_charged(kind):
    assert 12_000_000 < int(run(MEASURE, sample(kind))) <= Photo(sample(kind)).memory


@linux_only
@pytest.mark.parametrize("kind", SAMPLE)
def test_too_little_memory_is_not_called_damage(kind):
    assert run(STARVE, sample(kind)) == "overloaded"


# An ordinary TIFF's strips are a larger share of a small image.
@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"TIFF with alpha", "turned TIFF"}))
def test_each_kind_has_the_limit_that_is_stated(kind):
    limit, save = KINDS[kind]
    data = save(of_megapixels(0.3))
    assert footprint_of(open_image(data), data).max_megapixels == limit


def test_a_webp_past_its_limit_is_refused_from_its_header():
    data = bytearray(KINDS["WebP"][1](of_megapixels(0.01)))
    data[24:30] = (11_299).to_bytes(3, "little") * 2
    with pytest.raises(ImageError, match="32 megapixels") as caught:
        Photo(bytes(data))
    assert caught.value.code == "too_large"


def test_a_huge_photo_is_decoded_smaller():
    photo = Photo(KINDS["baseline JPEG"][1](of_megapixels(110)))
    pixels, scale = photo.decode(), photo.scale(1)
    assert (scale, len(pixels)) == (2, photo.height // 2)
    assert 1.7 * pixels.nbytes < photo.memory <= MAX_MEMORY


def test_limits_within_one_share_it():
    total = Limit(10, "photos")
    first, second = Limit(8, "photos", total), Limit(8, "photos", total)
    with first.spend(8), second.spend(2):
        with pytest.raises(Unavailable):
            second.acquire(1)
        assert (second.used, total.used) == (2, 10)
    assert (first.used, second.used, total.used) == (0, 0, 0)
