"""Bounds on the memory that WebSockets hold. Uvicorn bounds only the size of one message."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from mien_service.errors import Unavailable
from mien_service.runtime.limits import Limit
from mien_service.runtime.logs import log

OWN_BYTES = 2**20
"""What a connection may hold whatever the others do: enough for ordinary frames."""
SHARED_BYTES = 128 * 2**20
"""What all connections together may hold beyond their own."""
UNREAD_SECONDS = 1
"""How long a client may leave the buffers on its way full of answers."""


class BoundedSocket(WebSocketsSansIOProtocol):
    """A message's bytes count from when they come until the route asks for the next message."""

    _shared = Limit(SHARED_BYTES, "large frames")

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        stream = cast(asyncio.Transport, transport)
        stream.set_write_buffer_limits(high=1)  # So that any answer that cannot leave is timed.
        self._abort = stream.abort
        self._coming = self._in_hand = self._borrowed = 0

    def data_received(self, data: bytes) -> None:
        try:
            self._hold(self._coming + len(data), self._in_hand)
        except Unavailable as error:
            log.warning("A camera was cut off. %s", error.detail)
            self._abort()
        else:
            super().data_received(data)

    async def receive(self) -> Any:
        self._hold(self._coming, 0)
        message = await super().receive()
        self._hold(0, self._coming)
        return message

    def pause_writing(self) -> None:
        super().pause_writing()
        self._unread = asyncio.get_running_loop().call_later(UNREAD_SECONDS, self._abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._unread.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._hold(0, 0)

    def _hold(self, coming: int, in_hand: int) -> None:
        borrowed = max(0, coming + in_hand - OWN_BYTES)
        if borrowed > self._borrowed:
            self._shared.acquire(borrowed - self._borrowed)
        elif borrowed < self._borrowed:
            self._shared.release(self._borrowed - borrowed)
        self._coming, self._in_hand, self._borrowed = coming, in_hand, borrowed
