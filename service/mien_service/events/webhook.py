"""Calling a webhook."""

import asyncio
import ssl
import time
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

import httpx

from mien_service.domain.events import Target
from mien_service.events import addresses
from mien_service.events.message import Message
from mien_service.events.signatures import signed_headers
from mien_service.events.transport import (
    CONNECT_TIMEOUT,
    Transport,
    Undelivered,
    check_in_time,
    connection_failure,
    timed_out,
)


@cache
def _tls() -> ssl.SSLContext:
    """It trusts httpx's authorities and the system's."""
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    return context


def _client() -> httpx.AsyncClient:
    timeout = httpx.Timeout(None, connect=CONNECT_TIMEOUT)
    return httpx.AsyncClient(verify=_tls(), timeout=timeout, trust_env=False)


class Webhook(Transport):
    def __init__(self, target: Target) -> None:
        self._url, self._secret = target.url, str(target.secret)
        self._host = str(urlsplit(target.url).hostname)
        asyncio.run(_client().aclose())  # It imports what the first event would wait for.

    def send(self, message: Message, deadline: float) -> None:
        candidates = addresses.resolve(self._host, deadline)
        # httpx limits each read, not their sum. Only cancelling ends an answer that trickles in.
        try:
            call = self._post_to_any(candidates, message, deadline)
            status = asyncio.run(asyncio.wait_for(call, deadline - time.monotonic()))
        except (TimeoutError, httpx.TimeoutException):
            raise timed_out() from None
        except (httpx.HTTPError, OSError) as error:
            raise connection_failure(error) from None
        if httpx.codes.is_redirect(status):
            raise Undelivered(f"The receiver answered {status}, and Mien follows no redirect.")
        if not httpx.codes.is_success(status):
            raise Undelivered(f"The receiver answered {status}.")

    async def _post_to_any(self, candidates: list[str], message: Message, deadline: float) -> int:
        for address in candidates[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._post(address, message, deadline)
        return await self._post(candidates[-1], message, deadline)

    async def _post(self, address: str, message: Message, deadline: float) -> int:
        """The answer's body is never read."""

        async def trace(step: str, _: object) -> None:
            if step == "http11.send_request_headers.started":
                check_in_time(message, deadline)

        url = httpx.URL(self._url)
        headers = {
            "host": url.netloc.decode(),
            "content-type": "application/json",
            "user-agent": "Mien",
            **signed_headers(self._secret, message.event.id, message.body),
        }
        async with (
            _client() as client,
            client.stream(
                "POST",
                url.copy_with(host=address),
                content=message.body,
                headers=headers,
                extensions={"sni_hostname": self._host, "trace": trace},
            ) as response,
        ):
            return response.status_code
