"""The /watch WebSocket: a frame in, and the faces and arrivals that it brought out."""

import ssl
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self

import httpx
from pydantic import TypeAdapter
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from mien_service.client.batches import ImageSource, read
from mien_service.client.connection import LOOPBACK, ServiceError, refusal
from mien_service.domain.cameras import CameraFault
from mien_service.schemas.watch import (
    ArrivalMessage,
    EndVisits,
    ErrorMessage,
    FaultReport,
    FollowedFace,
    FrameMessage,
    FrameTime,
    ServerMessage,
)

ANSWER_SECONDS = 30
_MESSAGE = TypeAdapter[ServerMessage](ServerMessage)


@dataclass(frozen=True)
class Answer:
    faces: list[FollowedFace]
    arrivals: list[ArrivalMessage]


class Watch:
    """For one camera and one thread. It connects at the first frame, and again after a failure."""

    def __init__(self, request: httpx.Request, tls: ssl.SSLContext | None) -> None:
        self._request, self._tls = request, tls
        self._open = ExitStack()
        self._socket: ClientConnection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket = None
        self._open.close()

    def send(self, frame: ImageSource, seconds: float | None = None) -> Answer:
        """`seconds` says when the frame was taken, from any origin. Default: now."""
        times = [] if seconds is None else [FrameTime(seconds=seconds).model_dump_json()]
        return self._exchange(*times, read(frame))

    def end(self) -> list[ArrivalMessage]:
        """Say that everybody has gone. Visits that were still open are decided."""
        return self._exchange(EndVisits().model_dump_json()).arrivals

    def report(self, fault: CameraFault) -> None:
        """Say why no frames come. The visits end, since nobody can be seen."""
        self._exchange(FaultReport(fault=fault).model_dump_json(), EndVisits().model_dump_json())

    def _exchange(self, *messages: str | bytes) -> Answer:
        try:
            if self._socket:
                try:
                    return _ask(self._socket, messages)
                except ConnectionClosed:  # It may have closed long ago, between frames.
                    self.close()
            self._socket = self._connect()
            return _ask(self._socket, messages)
        except InvalidStatus as error:
            status, body = error.response.status_code, bytes(error.response.body)
            raise refusal(httpx.Response(status, content=body, request=self._request)) from None
        except (OSError, WebSocketException) as error:
            self.close()
            url = self._request.url.copy_with(query=None, userinfo=b"")
            detail = f"No answer from {url} ({error}). Is the service running?"
            raise ServiceError("unreachable", detail) from error

    def _connect(self) -> ClientConnection:
        url = self._request.url
        # The same bytes as in an HTTP request: websockets writes headers in Latin-1.
        headers = httpx.Headers(self._request.headers.raw, "latin-1")
        is_secure = url.scheme == "https"
        connection = connect(
            str(url.copy_with(scheme="wss" if is_secure else "ws")),
            ssl=(self._tls or httpx.create_ssl_context()) if is_secure else None,
            additional_headers={name: headers[name] for name in ["x-api-key"] if name in headers},
            compression=None,
            proxy=None if url.host in LOOPBACK else True,
            close_timeout=1,
        )
        return self._open.enter_context(connection)


def _ask(socket: ClientConnection, messages: tuple[str | bytes, ...]) -> Answer:
    for message in messages:
        socket.send(message)
    arrivals = []
    while True:
        match reply := _MESSAGE.validate_json(socket.recv(ANSWER_SECONDS)):
            case ArrivalMessage():
                arrivals.append(reply)
            case ErrorMessage(code=code, detail=detail):
                raise ServiceError(code, detail)
            case FrameMessage(error=error) if error and not arrivals:
                raise ServiceError(error.code, error.detail)
            case FrameMessage(faces=faces):
                return Answer(faces, arrivals)
            case _:
                return Answer([], arrivals)
