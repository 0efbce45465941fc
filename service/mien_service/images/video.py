"""The frames of a clip or a camera, upright and with square pixels."""

import io
import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import av
import av.filter
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from mien_models.arrays import Pixels
from mien_service.images.errors import ImageError

MAX_FRAME_PIXELS = 4096 * 3072
MAX_ASPECT = 4
"""Pixels that claim to be longer than this, either way, are taken as square."""
HALF_WIDTH = 8 / 9
"""The shape of a recorder's 1080N and its like, which halve a 16:9 picture without saying so."""
CLIP_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,ogg,h264,hevc,mjpeg,jpeg_pipe,mpjpeg"
"""None of these can name another file or an address, as a playlist can."""
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}
USUAL_RATE = 25
"""Frames a second, where a stream gives neither its times nor its rate."""


@dataclass(frozen=True)
class Frame:
    """Decoded, but not converted until its pixels are asked for."""

    time: float
    """Seconds from the first frame. It never decreases."""
    _stored: av.VideoFrame
    _pixel_aspect: float
    _quarters: int
    """Anticlockwise turns to upright."""
    _is_mirrored: bool
    _converters: Mapping[int | None, VideoReformatter]
    """One for each size that is asked for, because setting one up costs more than using it."""

    @property
    def width(self) -> int:
        return self._size[self._quarters % 2]

    @property
    def height(self) -> int:
        return self._size[1 - self._quarters % 2]

    @property
    def is_key(self) -> bool:
        return self._stored.key_frame

    def corrected(self, clockwise: int, aspect: float | None) -> Self:
        """For what the video does not say: its shape as it is stored, and a turn in degrees."""
        stored = self._stored
        pixel_aspect = aspect * stored.height / stored.width if aspect else self._pixel_aspect
        return replace(self, _pixel_aspect=pixel_aspect, _quarters=self._quarters - clockwise // 90)

    def pixels(self, longest: int | None = None, colour: bool = True) -> Pixels:
        """As a player would show them, reduced to `longest` on the longer side."""
        shrink = min(1, (longest or math.inf) / max(self._size))
        width, height = (max(1, round(side * shrink)) for side in self._size)
        layout = "rgb24" if colour else "gray"
        converted = self._converters[longest].reformat(
            self._progressive, width, height, layout, interpolation="AREA", threads=1
        )
        pixels = converted.to_ndarray()[:: -1 if self._is_mirrored else 1]
        return np.ascontiguousarray(np.rot90(pixels, self._quarters), np.uint8)

    def samples(self, across: int) -> Pixels:
        """A grid of the stored values. Unlike reduced pixels, they keep the sensor's noise."""
        plane, step = self._stored.planes[0], max(1, self._stored.width // across)
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        return rows[::step, : plane.width : step]

    @property
    def _size(self) -> tuple[int, int]:
        return max(1, round(self._stored.width * self._pixel_aspect)), self._stored.height

    @cached_property
    def _progressive(self) -> av.VideoFrame:
        """An interlaced frame shows two moments, so only one of its fields is used."""
        stored = self._stored
        if not stored.interlaced_frame:
            return stored
        graph = av.filter.Graph()
        source = graph.add_buffer(
            width=stored.width, height=stored.height, format=stored.format, time_base=Fraction(1)
        )
        graph.link_nodes(source, graph.add("field"), graph.add("buffersink")).configure()
        graph.vpush(stored)
        return graph.vpull()


class Decoder:
    """Of a container's main video stream. Its frames must be converted on one thread."""

    def __init__(self, container: InputContainer) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.cctx is None:
            raise ImageError("unsupported_image", "It holds no video in a known encoding.")
        if stream.cctx.width * stream.cctx.height > MAX_FRAME_PIXELS:
            detail = f"The video's frames are over {MAX_FRAME_PIXELS // 10**6} megapixels."
            raise ImageError("too_large", detail)
        stream.cctx.options, stream.cctx.thread_count = dict(DECODER_OPTIONS), 1
        self.stream = stream
        self._converters = defaultdict[int | None, VideoReformatter](VideoReformatter)
        self._interval = 1 / float(stream.guessed_rate or USUAL_RATE)
        self._time, self._stamp = -self._interval, math.nan
        self._colours = "", 0

    def decode(self, packet: "av.Packet[av.VideoStream]") -> list[Frame]:
        """A damaged packet gives no frame. Raises `av.FFmpegError` and `ImageError`."""
        try:
            return [self._frame(stored) for stored in packet.decode()]
        except av.InvalidDataError:
            return []

    def _frame(self, stored: av.VideoFrame) -> Frame:
        stamp = math.nan if stored.time is None else stored.time
        self._time += stamp - self._stamp if stamp > self._stamp else self._interval
        self._stamp = stamp
        turns = round(stored.rotation / 90)
        aspect = self._pixel_aspect(stored)
        frame = Frame(self._time, stored, aspect, turns, _is_mirrored(stored), self._converters)
        if (stored.format.name, stored.colorspace) != self._colours:
            _require_known_colours(frame)
            self._colours = stored.format.name, stored.colorspace
        return frame

    def _pixel_aspect(self, stored: av.VideoFrame) -> float:
        if stated := self.stream.sample_aspect_ratio or self.stream.cctx.sample_aspect_ratio:
            return float(stated) if 1 / MAX_ASPECT <= stated <= MAX_ASPECT else 1
        return 2 if math.isclose(stored.width / stored.height, HALF_WIDTH, rel_tol=0.02) else 1


def _is_mirrored(stored: av.VideoFrame) -> bool:
    matrix = stored.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0)


def _require_known_colours(frame: Frame) -> None:
    try:
        frame.pixels(16)
    except av.FFmpegError:
        detail = "The video's colour space, such as YCgCo, cannot be read. Record it in BT.709."
        raise ImageError("unsupported_image", detail) from None


def read_frames(container: InputContainer) -> Iterator[Frame]:
    """Every frame, of which there is at least one. Raises `ImageError`."""
    decoder, count = Decoder(container), 0
    try:
        for packet in container.demux(decoder.stream):
            frames = decoder.decode(packet)
            count += len(frames)
            yield from frames
    except av.FFmpegError as error:
        raise ImageError("bad_image", "The video is truncated or damaged.") from error
    if not count:
        raise ImageError("bad_image", "The video has no readable frame.")


def read_clip(data: bytes) -> Generator[Frame]:
    """The frames of an upload. The caller limits how many it takes. Raises `ImageError`."""
    options = {"format_whitelist": CLIP_FORMATS, "protocol_whitelist": "none", **DECODER_OPTIONS}
    try:
        container = av.open(io.BytesIO(data), "r", options=options)
    except av.FFmpegError as error:
        detail = "The file is not a video in a known format, such as MP4 or WebM, or is cut short."
        raise ImageError("unsupported_image", detail) from error
    with container:
        yield from read_frames(container)
