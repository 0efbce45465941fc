"""How much work is let in. Each scope has its own room, so an import never crowds out a door."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import ExitStack, contextmanager

from starlette.requests import ClientDisconnect, Request

from mien_service.errors import Invalid
from mien_service.runtime.limits import Limit
from mien_service.settings import MAX_REQUEST_BYTES, Settings

ROOM_BYTES = 5 * MAX_REQUEST_BYTES // 2
SLOWEST_UPLOAD = 10_000
"""Bytes a second, on average, below which an upload counts as stalled."""


class Room:
    def __init__(self, settings: Settings) -> None:
        self.requests = Limit(settings.max_requests, "requests")
        self.bytes = Limit(ROOM_BYTES, "uploads")
        self.timeout = settings.upload_timeout

    @contextmanager
    def admit(self) -> Iterator["Ticket"]:
        with self.requests.spend(1), ExitStack() as held:
            yield Ticket(self, held)


class Ticket:
    """One request's place in a room, and the bytes that it has brought in."""

    def __init__(self, room: Room, held: ExitStack) -> None:
        self._room = room
        self._held = held

    async def upload(self, request: Request, limit: int) -> AsyncGenerator[bytes, None]:
        """The body, charged to the room as it comes: a mere promise of bytes costs nothing."""
        _refuse_over(limit, int(request.headers.get("content-length", 0)))
        clock, patience = asyncio.get_running_loop().time, self._room.timeout
        chunks, started, received = request.stream(), clock(), 0
        while True:
            deadline = patience + min(clock(), started + received / SLOWEST_UPLOAD)
            try:
                async with asyncio.timeout_at(deadline):
                    chunk = await anext(chunks, b"")
            except (TimeoutError, ClientDisconnect):
                raise Invalid("upload_timeout", "The upload stalled before its end.") from None
            if not chunk:
                return
            received += len(chunk)
            _refuse_over(limit, received)
            self._held.enter_context(self._room.bytes.spend(len(chunk)))
            yield chunk


def _refuse_over(limit: int, size: int) -> None:
    if size > limit:
        raise Invalid("too_large", f"The request is over the limit of {limit // 2**20} MiB.")
