"""The frames of a clip or a camera, upright and with square pixels."""

import io
import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from mien_models.arrays import Pixels
from mien_service.images.errors import ImageError

MAX_FRAME_PIXELS = 4096 * 3072
MAX_ASPECT = 4
"""Pixels that claim to be longer than this, either way, are taken as square."""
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
    _aspect: float
    _converters: Mapping[int | None, VideoReformatter]
    """One for each size that is asked for, because setting one up costs more than using it."""

    @property
    def width(self) -> int:
        return self._size[self._quarters % 2]

    @property
    def height(self) -> int:
        return self._size[1 - self._quarters % 2]

    def pixels(self, longest: int | None = None, colour: bool = True) -> Pixels:
        """As a player would show them, reduced to `longest` on the longer side."""
        shrink = min(1, (longest or math.inf) / max(self._size))
        width, height = (max(1, round(side * shrink)) for side in self._size)
        layout = "rgb24" if colour else "gray"
        converted = self._converters[longest].reformat(
            self._stored, width, height, layout, interpolation="AREA", threads=1
        )
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), self._quarters), np.uint8)

    @property
    def _size(self) -> tuple[int, int]:
        return max(1, round(self._stored.width * self._aspect)), self._stored.height

    @property
    def _quarters(self) -> int:
        """Anticlockwise turns to upright."""
        return round(self._stored.rotation / 90) % 4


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

    def decode(self, packet: "av.Packet[av.VideoStream]") -> list[Frame]:
        """A damaged packet gives no frame. Raises `av.FFmpegError`."""
        try:
            return [self._frame(stored) for stored in packet.decode()]
        except av.InvalidDataError:
            return []

    def _frame(self, stored: av.VideoFrame) -> Frame:
        stamp = math.nan if stored.time is None else stored.time
        self._time += stamp - self._stamp if stamp > self._stamp else self._interval
        self._stamp = stamp
        aspect = float(self.stream.sample_aspect_ratio or self.stream.cctx.sample_aspect_ratio or 1)
        is_credible = 1 / MAX_ASPECT <= aspect <= MAX_ASPECT
        return Frame(self._time, stored, aspect if is_credible else 1, self._converters)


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
