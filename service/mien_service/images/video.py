"""The frames of a clip or a camera, upright and with square pixels."""

import io
import math
from collections.abc import Iterator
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
    _converter: VideoReformatter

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
        converted = self._converter.reformat(
            self._stored, width, height, "rgb24" if colour else "gray", threads=1
        )
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), self._quarters), np.uint8)

    @property
    def _size(self) -> tuple[int, int]:
        return max(1, round(self._stored.width * self._aspect)), self._stored.height

    @property
    def _quarters(self) -> int:
        """Anticlockwise turns to upright."""
        return round(self._stored.rotation / 90) % 4


def read_frames(container: InputContainer) -> Iterator[Frame]:
    """Of its main video stream. Damaged packets are skipped. Raises `av.FFmpegError`."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.cctx is None:
        raise ImageError("unsupported_image", "It holds no video in a known encoding.")
    decoder = stream.cctx
    decoder.options, decoder.thread_count = dict(DECODER_OPTIONS), 1
    if decoder.width * decoder.height > MAX_FRAME_PIXELS:
        detail = f"The video's frames are over {MAX_FRAME_PIXELS // 10**6} megapixels."
        raise ImageError("too_large", detail)
    aspect, converter = _aspect(stream.sample_aspect_ratio), VideoReformatter()
    interval = 1 / float(stream.guessed_rate or USUAL_RATE)
    time, previous = -interval, math.nan
    for packet in container.demux(stream):
        try:
            decoded = packet.decode()
        except av.InvalidDataError:
            continue
        for stored in decoded:
            stamp = math.nan if stored.time is None else stored.time
            time, previous = time + (stamp - previous if stamp > previous else interval), stamp
            yield Frame(time, stored, aspect, converter)


def read_clip(data: bytes) -> Iterator[Frame]:
    """The frames of an upload. The caller limits how many it takes. Raises `ImageError`."""
    options = {"format_whitelist": CLIP_FORMATS, "protocol_whitelist": "none", **DECODER_OPTIONS}
    try:
        container = av.open(io.BytesIO(data), "r", options=options)
    except av.FFmpegError as error:
        detail = "The file is not a video in a known format, such as MP4 or WebM, or is cut short."
        raise ImageError("unsupported_image", detail) from error
    with container:
        try:
            frames = read_frames(container)
            yield next(frames)
            yield from frames
        except (av.FFmpegError, StopIteration) as error:
            raise ImageError("bad_image", "The video is truncated or damaged.") from error


def _aspect(declared: av.AVRational) -> float:
    return float(declared) if declared and 1 / MAX_ASPECT <= declared <= MAX_ASPECT else 1.0
