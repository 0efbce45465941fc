"""One source's frames to the service, and what comes of them."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from mien_service.camera.freezing import FreezeDetector
from mien_service.camera.motion import EMPTY_INTERVAL, MotionGate
from mien_service.camera.settings import CameraSettings
from mien_service.camera.sources import RETRY_SECONDS
from mien_service.client import Client, ServiceError
from mien_service.domain.cameras import SILENCE, CameraFault
from mien_service.images import encode_jpeg
from mien_service.images.video import Frame
from mien_service.schemas.watch import ArrivalMessage, FollowedFace

CAMERA_RATE = 10
"""Frames a second."""
QUALITY = 90
CHECK_THE_POSITION = "A camera on its side needs --rotate, and --check tests its position."


@dataclass(frozen=True)
class Arrived:
    arrival: ArrivalMessage
    position: float | None
    """Seconds into a file."""


Event: TypeAlias = Arrived | str
"""Text is for the operator."""


class Feed:
    def __init__(
        self, camera: CameraSettings, client: Client, emit: Callable[[Event], None]
    ) -> None:
        self._camera, self._emit = camera, emit
        self._is_live = camera.to_source().is_live
        self._watch = client.watch(
            door=camera.door,
            zone=camera.zone and ",".join(map(str, camera.zone)),
            min_face=camera.min_face,
            max_fpir=camera.max_fpir,
            require_live=camera.require_live,
            recording=not self._is_live,
        )
        self._sending = threading.Lock()
        rate = camera.fps or (CAMERA_RATE if self._is_live else math.inf)
        self._gate, self._freezing = MotionGate(rate, camera.zone), FreezeDetector()
        self._states: dict[str, str] = {}
        self._position: float | None = None
        self._has_seen_a_face = False
        self._read_at, self._admitted_at = -math.inf, time.monotonic()
        self._outcome = Future[None]()

    def run(self) -> None:
        """To a file's end, or for ever. Raises if the file or the key is refused."""
        threading.Thread(target=self._read, daemon=True).start()
        with self._watch:
            while not wait([self._outcome], timeout=EMPTY_INTERVAL / 2).done:
                if self._is_live and time.monotonic() - self._admitted_at > 1.5 * EMPTY_INTERVAL:
                    self._report_fault()
            self._outcome.result()

    def _read(self) -> None:
        """In a thread of its own, because a dead camera keeps it waiting."""
        try:
            with closing(self._camera.frames(partial(self._tell, "camera"))) as frames:
                for frame in frames:
                    self._consider(frame)
            self._announce(self._watch.end())
            if not self._has_seen_a_face:
                self._emit(f"No face was seen. {CHECK_THE_POSITION}")
            self._outcome.set_result(None)
        except Exception as error:
            self._outcome.set_exception(error)

    def _consider(self, frame: Frame) -> None:
        self._read_at = time.monotonic()
        self._position = None if self._is_live else frame.time
        if self._gate.admits(frame, self._is_live and self._freezing.is_frozen(frame)):
            self._freezing.restart()
            if self._states.pop("picture", None):
                self._emit("The camera's picture is back.")
            self._admitted_at = time.monotonic()
            self._deliver(encode_jpeg(frame.pixels(self._camera.max_size), QUALITY))

    def _deliver(self, photo: bytes) -> None:
        """While the service is away, a file waits for it and a camera's frames are dropped."""
        while True:
            with self._asking():
                answer = self._watch.send(photo, self._position)
                self._tell("service", "Connected to the service.")
                self._announce(answer.arrivals)
                self._explain(answer.faces)
                self._gate.faces = answer.faces
                return
            time.sleep(RETRY_SECONDS)
            if self._is_live:
                self._gate.resend()
                return

    def _report_fault(self) -> None:
        """Why no frames are being sent."""
        fault: CameraFault = "black" if self._gate.is_black else "frozen"
        if time.monotonic() - self._read_at > EMPTY_INTERVAL:
            fault = "no_picture"
        elif time.monotonic() - self._admitted_at > SILENCE.seconds:
            self._tell("picture", f"The camera's picture is {fault}.")
        with self._asking():
            self._watch.report(fault)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """A failure that may pass is told, and not raised."""
        try:
            with self._sending:
                yield
        except ServiceError as error:
            if self._is_final(error):
                raise
            self._tell("service", f"{error.detail} Trying again.")

    def _announce(self, arrivals: Sequence[ArrivalMessage]) -> None:
        for arrival in arrivals:
            self._emit(Arrived(arrival, self._position))

    def _explain(self, faces: Sequence[FollowedFace]) -> None:
        self._has_seen_a_face |= bool(faces)
        told = {(face.visit, face.state, face.reason) for face in self._gate.faces}
        for face in faces:
            if face.state == "unknown" and (face.visit, face.state, face.reason) not in told:
                hint = CHECK_THE_POSITION if face.reason == "poor_photo" else None
                sentences = f"A face is not named [{face.reason}].", face.advice, hint
                self._emit(" ".join(filter(None, sentences)))

    def _tell(self, part: str, state: str) -> None:
        """Only a change is told."""
        if self._states.get(part) != state:
            self._states[part] = state
            self._emit(state)

    def _is_final(self, error: ServiceError) -> bool:
        """Mien itself refused, or it never answered for a file, so that the address is in doubt."""
        if error.code in ("unreachable", "unexpected_reply"):
            return not (self._is_live or self._states)
        return error.status in (400, 401, 403, 404, 422)
