"""Following a camera's frames."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.status import WS_1008_POLICY_VIOLATION

from mien_service.api.access import Access, secret_of
from mien_service.api.openapi import documented_router
from mien_service.api.problems import invalid_fields, problem, status_of
from mien_service.api.watchers import Place
from mien_service.errors import Conflict, Invalid, MienError, Unavailable
from mien_service.operations.call import Call
from mien_service.operations.watch import Watcher
from mien_service.runtime.logs import facts, log
from mien_service.schemas.watch import (
    SUBPROTOCOL,
    ClientMessage,
    EndedMessage,
    ErrorMessage,
    FaultReport,
    FrameMessage,
    FrameTime,
    Refusal,
    WatchQuery,
)

KEY_CHECK_SECONDS = 1
SILENCE_SECONDS = 10
"""Without a frame for so long, the open visits end."""
MAX_TEXT = 1000

_CLIENT_MESSAGE: TypeAdapter[ClientMessage] = TypeAdapter(ClientMessage)

router = documented_router("Recognition")


@router.websocket("/watch")
async def watch(socket: WebSocket) -> None:
    access: Access = socket.app.state.access
    with suppress(WebSocketDisconnect):
        try:
            call = Call(access.service, await access.authenticate(secret_of(socket)))
        except MienError as error:
            return await _deny(socket, error)
        try:
            call.require("identify")
            watcher = await asyncio.to_thread(Watcher, call, _query_of(socket))
            place = access.places.take(call.key.id)
        except MienError as error:
            if SUBPROTOCOL not in socket.scope["subprotocols"]:
                return await _deny(socket, error)
            await _accept(socket)  # A browser is never told why a handshake failed.
            return await _close(socket, error)
        try:
            await _Connection(socket, call, watcher, place).serve()
        finally:
            access.places.release(place)


class _Connection:
    """One frame is in hand at a time, so a client that sends faster is held back by TCP."""

    def __init__(self, socket: WebSocket, call: Call, watcher: Watcher, place: Place) -> None:
        self._socket = socket
        self._access: Access = socket.app.state.access
        self._secret = secret_of(socket)
        self._call = call
        self._watcher = watcher
        self._place = place
        self._given_time: float | None = None

    async def serve(self) -> None:
        about = facts(key_id=self._call.key.id)
        await _accept(self._socket)
        log.info("A camera has connected.", extra=about)
        try:
            while True:
                self._access.places.check(self._place)
                await self._step()
        except MienError as error:
            await _close(self._socket, error)
        finally:
            await self._end_visits()
            log.info("A camera has gone.", extra=about)

    async def _step(self) -> None:
        try:
            async with asyncio.timeout(KEY_CHECK_SECONDS):
                message = await self._socket.receive()
        except TimeoutError:
            with suppress(Unavailable):
                await self._check_key()
            if time.monotonic() > self._place.last_frame + SILENCE_SECONDS:
                await self._end_visits()
            return
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect(message["code"])
        if (frame := message.get("bytes")) is not None:
            await self._answer_frame(frame)
        else:
            await self._answer_text(message["text"])

    async def _answer_frame(self, frame: bytes) -> None:
        self._place.last_frame = time.monotonic()
        seconds = self._place.last_frame if self._given_time is None else self._given_time
        self._given_time = None
        try:
            await self._check_key()
            answers = await asyncio.to_thread(self._watcher.add_frame, self._call, frame, seconds)
        except (Invalid, Conflict, Unavailable) as error:
            answers = [FrameMessage(faces=[], error=Refusal(code=error.code, detail=error.detail))]
        for answer in answers:
            await self._send(answer)

    async def _answer_text(self, text: str) -> None:
        with suppress(Unavailable):
            await self._check_key()
        if len(text) > MAX_TEXT:
            raise Invalid("invalid_request", "Send a frame as a binary message, not as text.")
        try:
            message = _CLIENT_MESSAGE.validate_json(text)
        except ValidationError as error:
            raise invalid_fields(error.errors(include_input=False)) from None
        if isinstance(message, FrameTime):
            self._given_time = message.seconds
        elif isinstance(message, FaultReport):
            with suppress(Unavailable):
                await asyncio.to_thread(self._watcher.note_fault, self._call, message.fault)
        else:
            await self._end_visits()
            await self._send(EndedMessage())

    async def _check_key(self) -> None:
        self._call = replace(self._call, key=await self._access.authenticate(self._secret))

    async def _end_visits(self) -> None:
        if self._watcher.has_visits:
            with suppress(Conflict, Unavailable):
                await asyncio.to_thread(self._watcher.end, self._call)

    async def _send(self, message: BaseModel) -> None:
        await self._socket.send_text(message.model_dump_json())


async def _accept(socket: WebSocket) -> None:
    await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket.scope["subprotocols"] else None)


async def _deny(socket: WebSocket, error: MienError) -> None:
    await socket.send_denial_response(problem(status_of(error), error.code, error.detail))


async def _close(socket: WebSocket, error: MienError) -> None:
    await socket.send_text(ErrorMessage(code=error.code, detail=error.detail).model_dump_json())
    await socket.close(WS_1008_POLICY_VIOLATION, error.code)


def _query_of(socket: WebSocket) -> WatchQuery:
    try:
        return WatchQuery.model_validate(dict(socket.query_params))
    except ValidationError as error:
        raise invalid_fields(error.errors(include_input=False)) from None
