"""One source's frames to the service, and what comes of them."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from mien_service.camera.motion import MotionGate
from mien_service.camera.sources import RETRY_SECONDS, Source
from mien_service.client import ServiceError
from mien_service.client.watching import Watch
from mien_service.images import encode_jpeg
from mien_service.images.video import Frame
from mien_service.schemas.watch import ArrivalMessage, FollowedFace

CAMERA_RATE = 10
"""Frames a second."""
QUALITY = 90


@dataclass(frozen=True)
class Framing:
    """What is sent of a source."""

    max_size: int
    """Pixels on the longer side."""
    clockwise: int = 0
    """Degrees to turn it by, for a camera that is mounted on its side."""
    max_rate: float | None = None
    """Frames a second. Default: `CAMERA_RATE` from a camera, and every frame of a file."""


@dataclass(frozen=True)
class Arrived:
    arrival: ArrivalMessage
    position: float | None
    """Seconds into a file."""


Event: TypeAlias = Arrived | str
"""Text is for the operator."""


class Feed:
    def __init__(
        self, source: Source, framing: Framing, watch: Watch, emit: Callable[[Event], None]
    ) -> None:
        self._source, self._framing, self._watch, self._emit = source, framing, watch, emit
        self._gate = MotionGate(framing.max_rate or (CAMERA_RATE if source.is_live else math.inf))
        self._states: dict[str, str] = {}
        self._position: float | None = None

    def run(self) -> None:
        """To a file's end, or for ever. Raises if the file or the key is refused."""
        with self._watch, closing(self._source.frames(partial(self._report, "camera"))) as frames:
            for frame in frames:
                self._position = None if self._source.is_live else frame.time
                if self._gate.admits(frame):
                    self._deliver(frame)
            self._announce(self._watch.end())

    def _deliver(self, frame: Frame) -> None:
        """While the service is away, a file waits for it and a camera's frames are dropped."""
        pixels = np.rot90(frame.pixels(self._framing.max_size), -self._framing.clockwise // 90)
        photo = encode_jpeg(pixels, QUALITY)
        while True:
            try:
                return self._send(photo)
            except ServiceError as error:
                if self._is_final(error):
                    raise
                self._report("service", f"{error.detail} Trying again.")
            time.sleep(RETRY_SECONDS)
            if self._source.is_live:
                return self._gate.resend()

    def _send(self, photo: bytes) -> None:
        answer = self._watch.send(photo, self._position)
        self._report("service", "Connected to the service.")
        self._announce(answer.arrivals)
        self._explain(answer.faces)
        self._gate.faces = answer.faces

    def _announce(self, arrivals: Sequence[ArrivalMessage]) -> None:
        for arrival in arrivals:
            self._emit(Arrived(arrival, self._position))

    def _explain(self, faces: Sequence[FollowedFace]) -> None:
        told = {(face.visit, face.state, face.reason) for face in self._gate.faces}
        for face in faces:
            if face.state == "unknown" and (face.visit, face.state, face.reason) not in told:
                self._emit(f"A face is not named [{face.reason}]. {face.advice or ''}".strip())

    def _report(self, part: str, state: str) -> None:
        """Only a change is told."""
        if self._states.get(part) != state:
            self._states[part] = state
            self._emit(state)

    def _is_final(self, error: ServiceError) -> bool:
        """Mien itself refused, or it never answered for a file, so that the address is in doubt."""
        if error.code in ("unreachable", "unexpected_reply"):
            return not (self._source.is_live or self._states)
        return error.status in (400, 401, 403, 404, 422)
