"""Bounds on what a connection may send besides bodies. Uvicorn alone has none."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADER_SECONDS = 15
MAX_HEADER_BYTES = 2**16
"""For the address and headers together, and for a chunked body's trailers."""
MAX_PIPELINED = 100
FREE_CHUNKS = 100_000
SMALLEST_CHUNK = 32
"""Bytes that a body's chunks must average, after the first `FREE_CHUNKS`."""


class BoundedProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._header_timer = self.loop.call_later(HEADER_SECONDS, transport.close)
        self._header_bytes = 0
        self._chunks_left: float = FREE_CHUNKS

    def data_received(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest and not self.transport.is_closing():
            allowed = MAX_HEADER_BYTES - self._header_bytes
            piece, rest = rest[:allowed], rest[allowed:]
            self._header_bytes += len(piece)  # The callbacks clear it when the headers end.
            super().data_received(piece)  # type: ignore[arg-type]
            if (fault := self._fault()) and not self.transport.is_closing():
                self.send_400_response(fault)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        if self._header_timer.cancelled():
            self._header_timer = self.loop.call_later(HEADER_SECONDS, self.transport.close)

    def on_headers_complete(self) -> None:
        self._header_timer.cancel()
        self._header_bytes, self._chunks_left = 0, FREE_CHUNKS
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        self._chunks_left += len(body) / SMALLEST_CHUNK - 1
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._header_timer.cancel()
        super().connection_lost(exc)

    def _fault(self) -> str | None:
        if self._header_bytes >= MAX_HEADER_BYTES:
            return f"The address and headers are over the limit of {MAX_HEADER_BYTES // 1024} KiB."
        if self._chunks_left < 0:
            return "The body comes in too many tiny chunks."
        if len(self.pipeline) > MAX_PIPELINED:
            return f"More than {MAX_PIPELINED} requests are waiting on this connection."
        return None
