"""Which of a source's frames go to the service."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from mien_service.camera import backlog, sources
from mien_service.camera.freezing import FreezeDetector
from mien_service.camera.motion import MotionGate
from mien_service.camera.sources import Source
from mien_service.images import encode_jpeg
from mien_service.images.video import read_clip
from tests.support.cameras import MjpegCamera, RtspCamera, RtspServer
from tests.support.server import eventually
from tests.support.videos import encoded, noisy, view


def room(number, figure_at=None):
    """With a sensor's noise, and perhaps a figure as wide as the narrowest face."""
    pixels = np.random.default_rng(number).integers(90, 110, (360, 640, 1), np.uint8).repeat(3, 2)
    if figure_at is not None:
        pixels[100:160, figure_at : figure_at + 20] = 160
    return pixels


@pytest.fixture(scope="module")
def empty_room():
    return list(read_clip(encoded(room(number % 7) for number in range(80))))


def sent(frames, rate=10, states=()):
    gate = MotionGate(rate)
    gate.faces = [SimpleNamespace(state=state) for state in states]
    return [round(frame.time, 1) for frame in frames if gate.admits(frame)]


def test_a_still_room_is_sent_once_in_a_while(empty_room):
    assert len([time for time in sent(empty_room) if time > 2]) == 3


def test_somebody_who_stands_still_is_followed(empty_room):
    pending, named = (sent(empty_room, states=[state]) for state in ("pending", "match"))
    assert pending[:20] == [number / 10 for number in range(20)]
    assert len(named) < 20
    assert max(np.diff(pending).max(), np.diff(named).max()) < 0.7


def test_motion_is_sent_at_once_and_no_faster_than_asked():
    pictures = [room(n, None if n < 40 else 10 * n - 400) for n in range(50)]
    frames = list(read_clip(encoded(pictures)))
    assert sent(frames)[-10:] == [number / 10 for number in range(40, 50)]
    assert sent(frames, rate=5)[-5:] == [4.0, 4.2, 4.4, 4.6, 4.8]


def sent_if_alive(pictures, **options):
    gate, freezing, times = MotionGate(10), FreezeDetector(), []
    for frame in read_clip(encoded(pictures, preset="veryfast", **options)):
        if gate.admits(frame, freezing.is_frozen(frame)):
            freezing.restart()
            times.append(frame.time)
    return times


@pytest.mark.parametrize("options", [{"crf": "20"}, {"crf": "28"}, {"crf": "23", "g": "40"}])
def test_a_still_scene_goes_on_being_sent_and_a_frozen_one_does_not(options):
    still = noisy(view(0), 100)
    assert np.diff([*sent_if_alive(still, **options), 10]).max() < 5
    assert sent_if_alive(still[:1] * 100, **options)[-1] < 5


def test_one_repeated_frame_does_not_freeze_a_scene_for_good():
    frames = list(read_clip(encoded(noisy(view(0), 10), crf="10")))
    shown = [frames[0], *frames * 6]
    freezing = FreezeDetector()
    for number, frame in enumerate(shown):
        freezing.restart()
        is_frozen = freezing.is_frozen(replace(frame, time=number / 10))
    assert not is_frozen


def test_a_frozen_picture_under_a_running_clock_counts_as_alive_but_a_black_one_does_not():
    def with_clock(picture):
        pictures = [picture.copy() for _ in range(80)]
        for number, pixels in enumerate(pictures):
            pixels[4:10, 4 + 2 * (number // 10 % 2) :][:, :2] = 255
        return pictures

    assert sent_if_alive(with_clock(view()))[-1] > 5
    assert sent_if_alive(with_clock(np.zeros_like(view())))[-1] < 3


def test_motion_outside_the_zone_is_not_sent():
    frames = list(read_clip(encoded(room(n, 10 * (n % 20)) for n in range(50))))
    gate = MotionGate(10, zone=(0.5, 0, 1, 1))
    assert len([frame for frame in frames if gate.admits(frame) and frame.time > 2]) == 1


def flat(grey):
    return np.full((120, 160, 3), grey, np.uint8)


def skips_to(frames, grey):
    """Fewer frames than were sent meanwhile: the rest were dropped."""
    return any(abs(next(frames).pixels().mean() - grey) < 5 for _ in range(8))


def test_a_slow_reader_of_mjpeg_gets_the_present():
    with (
        MjpegCamera(encode_jpeg(flat(50))) as camera,
        closing(Source.at(camera.url, {}).frames(print)) as frames,
    ):
        next(frames)
        taken = camera.sent
        eventually(lambda: camera.sent > taken + 12)
        camera.picture = encode_jpeg(flat(200))
        eventually(lambda: camera.sent > taken + 15)
        assert skips_to(frames, 200)


def test_a_slow_reader_of_rtsp_gets_the_present(tmp_path):
    dark, bright = encoded([flat(50)] * 12, g="50"), encoded([flat(200)] * 3, g="50")
    with (
        RtspServer(tmp_path) as server,
        RtspCamera(server, "door", dark) as camera,
        closing(Source.at(server.url("door"), {}).frames(print)) as frames,
    ):
        next(frames)
        camera.play(dark).result(60)
        camera.clip = bright
        camera.play(bright)
        camera.play(bright).result(60)
        assert skips_to(frames, 200)


def test_a_camera_that_freezes_is_given_up_and_read_again(tmp_path, monkeypatch):
    for module in (backlog, sources):
        monkeypatch.setattr(module, "STALL_SECONDS", 1)

    def thaw_if_noticed(state):
        if "Nothing came" in state:
            server.process.resume()
            noticed.append(state)

    with (
        RtspServer(tmp_path) as server,
        RtspCamera(server, "door", encoded([flat(50)] * 3)),
        closing(Source.at(server.url("door"), {}).frames(thaw_if_noticed)) as frames,
    ):
        noticed = []
        next(frames)
        noticed.clear()
        server.process.suspend()
        assert next(frame for frame in frames if noticed).width == 160
