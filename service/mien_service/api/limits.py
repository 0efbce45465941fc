"""Concurrency limits. Each scope has its own, so an import never crowds out identification."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

from starlette.requests import ClientDisconnect, Request

from mien_service.errors import Invalid
from mien_service.runtime.limits import Limit
from mien_service.settings import MAX_REQUEST_BYTES, Settings

SCOPE_BYTES = 5 * MAX_REQUEST_BYTES // 2
SLOWEST_UPLOAD = 10_000
"""Bytes a second, on average, below which an upload counts as stalled."""


class ScopeLimits:
    def __init__(self, settings: Settings) -> None:
        self.requests = Limit(settings.max_requests, "requests")
        self.bytes = Limit(SCOPE_BYTES, "uploads")
        self.timeout = settings.upload_timeout

    @contextmanager
    def accept(self) -> Iterator["AcceptedRequest"]:
        with self.requests.spend(1):
            accepted = AcceptedRequest(self)
            try:
                yield accepted
            finally:
                self.bytes.release(accepted.received)


class AcceptedRequest:
    """A request that was let in, and the bytes of its body that have come."""

    def __init__(self, limits: ScopeLimits) -> None:
        self.received = 0
        self._limits = limits

    async def upload(self, request: Request, limit: int) -> AsyncGenerator[bytes, None]:
        """The body, charged to the scope as it comes: a stated length alone costs nothing."""
        _refuse_over(limit, int(request.headers.get("content-length", 0)))
        clock, chunks = asyncio.get_running_loop().time, request.stream()
        started = clock()
        while True:
            due = min(clock(), started + self.received / SLOWEST_UPLOAD)
            try:
                async with asyncio.timeout_at(due + self._limits.timeout):
                    chunk = await anext(chunks, b"")
            except (TimeoutError, ClientDisconnect):
                raise Invalid("upload_timeout", "The upload stalled before its end.") from None
            if not chunk:
                return
            _refuse_over(limit, self.received + len(chunk))
            self._limits.bytes.acquire(len(chunk))
            self.received += len(chunk)
            yield chunk


def _refuse_over(limit: int, size: int) -> None:
    if size > limit:
        raise Invalid("too_large", f"The request is over the limit of {limit // 2**20} MiB.")
