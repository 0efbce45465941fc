import random
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

from mien_service.images import ImageError
from mien_service.images.video import read_clip
from tests.support.videos import encoded

UPRIGHT = np.zeros((64, 96, 3), np.uint8)
UPRIGHT[:32, :48] = 200, 40, 40


def looks_upright(frame):
    pixels = frame.pixels()
    return pixels.shape == UPRIGHT.shape and np.abs(pixels - UPRIGHT.astype(int)).mean() < 5


@pytest.mark.parametrize(
    ("format", "codec"),
    [
        ("mp4", "libx264"),
        ("mpegts", "libx264"),
        ("webm", "libvpx"),
        ("avi", "mjpeg"),
        ("mp4", "mpeg4"),
    ],
)
def test_every_frame_comes_in_its_colours_with_its_time(format, codec):
    frames = list(read_clip(encoded([UPRIGHT] * 6, format, codec)))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 10, abs=1e-3)
    assert all(map(looks_upright, frames))


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_video_is_read_upright(quarters):
    stored = np.ascontiguousarray(np.rot90(UPRIGHT, -quarters))
    (frame,) = read_clip(encoded([stored], rotation=90 * quarters))
    assert looks_upright(frame)
    assert (frame.width, frame.height) == (96, 64)
    assert frame.pixels(48, colour=False).shape == (32, 48)


def test_long_pixels_are_made_square():
    (frame,) = read_clip(encoded([UPRIGHT[:, ::2].copy()], aspect=Fraction(2)))
    assert looks_upright(frame)


@pytest.mark.parametrize("quarters", range(4))
def test_a_mirrored_video_is_read_as_a_player_shows_it(quarters):
    stored = np.ascontiguousarray(np.rot90(UPRIGHT[:, ::-1], -quarters))
    (frame,) = read_clip(encoded([stored], rotation=90 * quarters, mirrored=True))
    assert looks_upright(frame)


def test_a_recorders_half_width_picture_is_widened_unless_it_says_otherwise():
    picture = np.zeros((108, 96, 3), np.uint8)
    (silent,), (square,) = (read_clip(encoded([picture], aspect=a)) for a in (None, Fraction(1)))
    assert (silent.width, square.width, square.corrected(0, 4 / 3).width) == (192, 96, 144)


def test_an_interlaced_frame_shows_one_moment():
    combed = UPRIGHT.copy()
    combed[1::2] = np.roll(UPRIGHT, 24, axis=1)[1::2]
    (frame,) = read_clip(encoded([combed], flags="+ildct+ilme", crf="5"))
    shown = frame.pixels(colour=False).astype(int)
    assert np.abs(shown[4:28, 4:44] - shown[4, 30]).max() < 10


def test_colours_that_cannot_be_converted_are_refused_by_name():
    with pytest.raises(ImageError, match="YCgCo"):
        next(read_clip(encoded([UPRIGHT], colorspace="ycgco")))


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.ts").write_bytes(encoded([UPRIGHT] * 3, "mpegts"))
    for playlist in (
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ):
        with pytest.raises(ImageError, match="not a video"):
            next(read_clip(playlist.encode()))


def test_huge_frames_are_refused():
    with pytest.raises(ImageError):
        next(read_clip(encoded([np.zeros((3200, 4096, 3), np.uint8)])))


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts", "avi"])
def test_a_damaged_file_gives_frames_or_a_refusal(format):
    whole, chance = encoded([UPRIGHT] * 5, format), random.Random(format)
    for _ in range(60):
        data = bytearray(whole[: chance.choice([None, chance.randrange(len(whole))])])
        for _ in range(min(len(data), 8)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        with suppress(ImageError):
            frames = list(read_clip(bytes(data)))
            assert all(frame.pixels(64).ndim == 3 for frame in frames)
            assert [frame.time for frame in frames] == sorted(frame.time for frame in frames)
