"""Requests to one service: the key, waiting out overload, and problems as exceptions."""

import ssl
import time
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json, to_jsonable_python

from mien_service.errors import MienError
from mien_service.schemas.fields import Page, Problem

DEFAULT_URL = "http://127.0.0.1:8000"
LOOPBACK = ("127.0.0.1", "localhost", "::1")

Model = TypeVar("Model", bound=BaseModel)


class ServiceError(MienError):
    """The service refused, or with the code `unreachable` and no status, did not answer."""

    def __init__(self, code: str, detail: str, status: int | None = None, **facts: Any) -> None:
        super().__init__(code, detail, **facts)
        self.status = status


def open_http(
    address: httpx.URL, key: str, timeout: float, tls: ssl.SSLContext | None
) -> httpx.Client:
    """Through the environment's proxy, unless the service is on this machine."""
    # Loading the authorities takes a tenth of a second, and plain HTTP has no use for them.
    verify = tls or address.scheme == "https"
    try:
        return httpx.Client(
            base_url=address,
            headers={b"X-API-Key": key.encode()} if key else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            verify=verify,
            transport=httpx.HTTPTransport(verify) if address.host in LOOPBACK else None,
        )
    except (ValueError, httpx.InvalidURL):  # Its text may quote the proxy's password.
        detail = (
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY cannot be used. "
            "A proxy's address starts with http://, https:// or socks5://."
        )
        raise ServiceError("unreachable", detail) from None


class Connection:
    def __init__(self, http: httpx.Client, retry_seconds: float) -> None:
        self.http = http
        self._retry_seconds = retry_seconds

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """A successful response. A 503 is tried again when it says to, for `retry_seconds`."""
        deadline = time.monotonic() + self._retry_seconds
        while True:
            try:
                response = self.http.request(method, path, **options)
            except httpx.RequestError as error:
                detail = f"No answer from {self.http.base_url} ({error}). Is the service running?"
                raise ServiceError("unreachable", detail) from error
            if response.is_success:
                return response
            pause = response.headers.get("Retry-After", "")
            may_retry = response.status_code == 503 and pause.isdecimal()
            if not may_retry or time.monotonic() + int(pause) >= deadline:
                raise refusal(response)
            time.sleep(int(pause))

    def ask(self, reply: type[Model], method: str, path: str, **options: Any) -> Model:
        response = self.send(method, path, **options)
        try:
            return reply.model_validate_json(response.content)
        except ValidationError as error:
            raise refusal(response) from error

    def submit(self, reply: type[Model], path: str, fields: Mapping[str, object]) -> Model:
        """Post a form. Bytes, and lists of them, go as files; None is left out."""
        parts: list[tuple[str, tuple[str | None, bytes]]] = []
        for name, value in fields.items():
            values: list[Any] = value if isinstance(value, list) else [value]
            if values and isinstance(values[0], bytes):
                parts += [(name, ("photo", data)) for data in values]
            elif value is not None:
                parts.append((name, (None, _text(value).encode())))
        return self.ask(reply, "POST", path, files=parts)

    def pages(self, page: type[Page[Model]], path: str, **query: object) -> Iterator[Model]:
        """Every item of a paged list, fetched as it is needed."""
        query["limit"] = 1000
        while True:
            reply = self.ask(page, "GET", path, params=given(**query))
            yield from reply.items
            if reply.next is None:
                return
            query["after"] = reply.next


def given(**fields: object) -> dict[str, str]:
    """Query parameters, without those that are None."""
    return {name: _text(value) for name, value in fields.items() if value is not None}


def path_of(*segments: str) -> str:
    """An id stays one segment, whatever it holds."""
    return "".join("/" + quote(segment, safe="").replace(".", "%2E") for segment in segments)


def _text(value: object) -> str:
    plain = to_jsonable_python(value)
    return plain if isinstance(plain, str) else to_json(plain).decode()


def refusal(response: httpx.Response) -> ServiceError:
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:
        detail = (
            f"{response.url.copy_with(query=None)} answered {response.status_code} "
            f"{response.reason_phrase}, and not as Mien does. Check the address and any proxy."
        )
        return ServiceError("unexpected_reply", detail, response.status_code)
    return ServiceError(problem.code, problem.detail, problem.status, **problem.model_extra or {})
