"""One request model from a form or from JSON, read in memory and within the limits."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.datastructures import ImmutableMultiDict, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from mien_service.api.admission import Ticket
from mien_service.api.problems import invalid_fields
from mien_service.errors import Invalid
from mien_service.settings import MAX_REQUEST_BYTES

MAX_PARTS = 200
MAX_JSON_VALUES = 100_000


class _InMemory(MultiPartParser):
    spool_max_size = 2 * MAX_REQUEST_BYTES  # So that no upload touches the temp folder.


@dataclass(frozen=True)
class Body:
    model: type[BaseModel]

    async def __call__(self, request: Request) -> BaseModel:
        fields = await _read_fields(request)
        if request.scope["query_string"]:
            query = request.query_params
            fields = {
                name: query[name] for name in self.model.model_fields if name in query
            } | fields
        try:
            return self.model.model_validate(fields)
        except ValidationError as error:
            raise invalid_fields(error.errors(include_input=False)) from None


def parsed(model: type[BaseModel]) -> Any:
    """Put it after the parameter that checks the key. Fields may also come in the query."""
    return Depends(Body(model))


async def read_bytes(request: Request) -> bytes:
    return b"".join([chunk async for chunk in _upload(request)])


def _upload(request: Request) -> AsyncGenerator[bytes, None]:
    ticket: Ticket = request.state.ticket
    return ticket.upload(request, MAX_REQUEST_BYTES)


async def _read_fields(request: Request) -> dict[str, Any]:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/form-data"):
        return await _read_form(request)
    body = await read_bytes(request)
    # `curl -d` calls everything a form.
    if kind.startswith("application/x-www-form-urlencoded") and not body.startswith(b"{"):
        try:
            return _gathered(
                parse_qsl(body.decode(), True, errors="strict", max_num_fields=MAX_PARTS)
            )
        except ValueError:
            raise _malformed("Send files as multipart/form-data, as `curl -F` does.") from None
    fields = _from_json(body) if body else {}
    if not isinstance(fields, dict):
        raise _malformed("The JSON body must be an object.")
    return fields


async def _read_form(request: Request) -> dict[str, Any]:
    limits = {"max_files": MAX_PARTS, "max_fields": MAX_PARTS, "max_part_size": MAX_REQUEST_BYTES}
    try:
        form = await _InMemory(request.headers, _upload(request), **limits).parse()
    except MultiPartException as error:
        raise _malformed(f"The form cannot be read. {error.message}") from None
    parts: list[tuple[str, Any]] = []
    for name, part in form.multi_items():
        if isinstance(part, UploadFile):
            with part.file as file:
                if part.size or part.filename:  # Browsers send a file input that was left empty.
                    parts.append((name, file.read()))
        else:
            parts.append((name, part))
    return _gathered(parts)


def _gathered(parts: list[tuple[str, Any]]) -> dict[str, Any]:
    """A field that comes several times is a list."""
    form = ImmutableMultiDict(parts)
    return {name: values if len(values := form.getlist(name)) > 1 else form[name] for name in form}


def _from_json(body: bytes) -> Any:
    # Tiny values take far more memory than their text.
    if len(body) > MAX_JSON_VALUES and body.count(b",") > MAX_JSON_VALUES:
        raise Invalid("too_large", f"The body holds more than {MAX_JSON_VALUES:,} values.")
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), cache_strings=False)
    except ValueError as error:
        raise _malformed(f"The body is neither multipart/form-data nor JSON ({error}).") from None


def _malformed(detail: str) -> Invalid:
    return Invalid("invalid_request", detail)
