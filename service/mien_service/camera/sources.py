"""Where frames come from. An address may hold a password anywhere, so no message quotes one."""

import sys
import time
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

SCHEMES = ("rtsp://", "rtsps://", "http://", "https://", "rtmp://", "rtmps://")
WEBCAM_FORMAT, WEBCAM_PREFIX = (
    ("avfoundation", "") if sys.platform == "darwin" else ("v4l2", "/dev/video")
)
STREAM_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "analyzeduration": "200000",  # Microseconds.
    "fpsprobesize": "0",
    "http_proxy": "",  # The environment's proxy would be sent the camera's password.
}
RETRY_SECONDS = 1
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
            return cls(address, True, options={**STREAM_OPTIONS, **options})
        if address.startswith(("/dev/video", "/dev/v4l/")):
            return cls(address, True, WEBCAM_FORMAT, options)
        if Path(address).is_file():
            return cls(f"file:{address}", False, options=options)
        if address.isdecimal():
            return cls(WEBCAM_PREFIX + address, True, WEBCAM_FORMAT, options)
        raise DataError(
            "There is no such file. A camera's address starts with rtsp:// or http://, "
            "and a webcam is a number such as 0."
        )

    def frames(self, report: Callable[[str], None]) -> Generator[Frame]:
        """A file's every frame. Of a camera, for ever, the newest each time that one is taken."""
        return self._live_frames(report) if self.is_live else self._recorded_frames()

    def _recorded_frames(self) -> Generator[Frame]:
        try:
            with self._open() as container:
                yield from read_frames(container)
        except (av.FFmpegError, ImageError) as error:
            raise DataError(f"The file cannot be read as video: {_cause(error)}.") from None

    def _live_frames(self, report: Callable[[str], None]) -> Generator[Frame]:
        while True:
            cause, pause = "The stream ended", RETRY_SECONDS
            try:
                with self._open() as container, closing(newest_frames(container)) as frames:
                    for frame in frames:
                        report(f"Reading the camera, at {frame.width} x {frame.height} pixels.")
                        yield replace(frame, time=time.monotonic())
            except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
                cause, pause = "It refused the user name or the password", REFUSED_SECONDS
            except (av.ExitError, TimeoutError):
                cause = f"Nothing came for {STALL_SECONDS} seconds"
            except (av.FFmpegError, ImageError) as error:
                cause = _cause(error)
            report(f"No picture from the camera: {cause}. Trying again.")
            time.sleep(pause)

    def _open(self) -> InputContainer:
        timeout = STALL_SECONDS if self.is_live else None
        return av.open(self.address, "r", self.format, dict(self.options), timeout=timeout)


def _cause(error: av.FFmpegError | ImageError) -> str:
    # The whole text of FFmpeg's errors quotes the address.
    return str(error.detail if isinstance(error, ImageError) else error.strerror).rstrip(".")
