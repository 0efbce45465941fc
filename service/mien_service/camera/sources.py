"""Where frames come from. An address may hold a password anywhere, so no message quotes one."""

import errno
import re
import ssl
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer

from mien_models.errors import DataError
from mien_service.camera.backlog import STALL_SECONDS, newest_frames
from mien_service.images import ImageError
from mien_service.images.video import Frame, read_frames

SECURE = ("rtsps://", "https://", "rtmps://")
SCHEMES = ("rtsp://", "http://", "rtmp://", *SECURE)
WEBCAM_FORMAT, WEBCAM_PREFIX, WEBCAM_OPTIONS = (
    ("avfoundation", "", {"framerate": "30"})  # FFmpeg would ask for 29.97, which few offer.
    if sys.platform == "darwin"
    else ("v4l2", "/dev/video", {})
)
STREAM_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "analyzeduration": "200000",  # Microseconds.
    "fpsprobesize": "0",
    "http_proxy": "",  # The environment's proxy would be sent the camera's password.
}
NO_PICTURE = "No picture from the camera"
OPENING_SECONDS = 10
RETRY_SECONDS = 1
SNAPSHOT_SECONDS = 0.2
REFUSALS = (av.HTTPUnauthorizedError, av.HTTPForbiddenError)
REFUSED_SECONDS = 30
"""After a wrong password. Many cameras lock an account that keeps trying."""


@dataclass(frozen=True)
class Source:
    address: str = field(repr=False)
    is_live: bool
    format: str | None = None
    options: Mapping[str, str] = field(default_factory=dict, repr=False)
    """FFmpeg's."""

    @classmethod
    def at(cls, address: str, options: Mapping[str, str]) -> Self:
        """A stream's URL, a webcam's device or number, or a video file."""
        if address.startswith(SCHEMES):
            # PyAV's FFmpeg looks for the system's certificates only where Red Hat keeps them.
            trusted = {"ca_file": file} if (file := ssl.get_default_verify_paths().cafile) else {}
            return cls(address, True, options={**STREAM_OPTIONS, **trusted, **options})
        if address.startswith(("/dev/video", "/dev/v4l/")):
            return cls(address, True, WEBCAM_FORMAT, options)
        if Path(address).is_file():
            return cls(f"file:{address}", False, options=options)
        if address.isdecimal():
            return cls(WEBCAM_PREFIX + address, True, WEBCAM_FORMAT, {**WEBCAM_OPTIONS, **options})
        raise DataError(
            "There is no such file. A camera's address starts with rtsp:// or http://, "
            "and a webcam is a number such as 0."
        )

    def frames(self, report: Callable[[str], None]) -> Generator[Frame]:
        """A file's every frame. Of a camera, for ever, the newest each time that one is taken."""
        return self._live_frames(report) if self.is_live else self._recorded_frames()

    def _recorded_frames(self) -> Generator[Frame]:
        try:
            with self._open(self.format) as container:
                yield from read_frames(container)
        except (av.FFmpegError, ImageError) as error:
            raise DataError(f"The file cannot be read as video: {_cause(error)}.") from None

    def _live_frames(self, report: Callable[[str], None]) -> Generator[Frame]:
        is_http = self.address.startswith("http")
        formats, failures = deque(_http_formats(self.address) if is_http else [self.format]), 0
        while True:
            count, error = 0, None
            try:
                with self._open(formats[0]) as container, closing(newest_frames(container)) as new:
                    for frame in new:
                        report(f"Reading the camera, at {frame.width} x {frame.height} pixels.")
                        count += 1
                        yield replace(frame, time=time.monotonic())
            except (av.FFmpegError, ImageError, TimeoutError) as raised:
                error = raised
            if is_http and count == 1:  # The address gives a snapshot.
                time.sleep(SNAPSHOT_SECONDS)
                continue
            if not count and _is_unreadable(error):
                formats.rotate()
                if (failures := failures + 1) % len(formats):
                    continue
            report(f"{NO_PICTURE}: {self._explain(error, count)}. Trying again.")
            time.sleep(REFUSED_SECONDS if isinstance(error, REFUSALS) else RETRY_SECONDS)

    def _open(self, format: str | None) -> InputContainer:
        timeout = (OPENING_SECONDS, STALL_SECONDS) if self.is_live else None
        return av.open(self.address, "r", format, dict(self.options), timeout=timeout)

    def _explain(self, error: Exception | None, frames: int) -> str:
        if isinstance(error, REFUSALS):
            return "It refused the user name or the password"
        if isinstance(error, av.ExitError | TimeoutError):
            return f"Nothing came for {STALL_SECONDS if frames else OPENING_SECONDS} seconds"
        if frames and (error is None or _is_unreadable(error)):
            return "The stream ended"
        if getattr(error, "errno", None) == errno.EIO and self.address.startswith(SECURE):
            return "Its certificate is not trusted, or the address is not a stream's"
        if _is_unreadable(error) and self.address.startswith("http"):
            return "The address gives no video. It may be that of the camera's web page"
        return _cause(error) if error else "The stream ended"


def _http_formats(address: str) -> list[str | None]:
    """Many cameras get multipart's headers wrong. Raw MJPEG skips all that is not a JPEG."""
    # FFmpeg would take an address with a photo's name for one file, and wait for its end.
    is_photo = re.search(r"\.jpe?g($|\?)", address, re.IGNORECASE)
    return ["mjpeg", None] if is_photo else [None, "mjpeg"]


def _is_unreadable(error: Exception | None) -> bool:
    """The camera answered, with something that ended or that FFmpeg could not parse."""
    is_cut = getattr(error, "errno", None) == errno.EIO
    return error is None or is_cut or isinstance(error, av.InvalidDataError | av.EOFError)


def _cause(error: Exception) -> str:
    # The whole text of FFmpeg's errors quotes the address.
    return str(error.strerror if isinstance(error, av.FFmpegError) else error).rstrip(".")
