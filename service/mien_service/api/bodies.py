"""One request model from a form or from JSON, read in memory and within the limits."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.datastructures import ImmutableMultiDict

from mien_service.api.admission import Ticket
from mien_service.api.problems import invalid_fields
from mien_service.errors import Invalid
from mien_service.settings import MAX_REQUEST_BYTES

MAX_PARTS = 200
MAX_JSON_VALUES = 100_000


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
    """In memory, so that no upload touches the temp folder."""
    boundary = parse_options_header(request.headers["content-type"])[1].get("boundary", "")
    parts: list[tuple[MultipartSegment, list[bytes]]] = []
    try:
        # A file's name is never used, so it may be in any encoding.
        with PushMultipartParser(
            boundary, max_segment_count=MAX_PARTS, header_charset="latin-1"
        ) as parser:
            async for chunk in _upload(request):
                for event in parser.parse(chunk):
                    if isinstance(event, MultipartSegment):
                        parts.append((event, []))
                    elif event:
                        parts[-1][1].append(event)
    except MultipartError as error:
        raise _malformed(f"The form cannot be read. {error}.") from None
    # Browsers send a file input that was left empty.
    filled = [(part, b"".join(data)) for part, data in parts if data or part.filename != ""]
    return _gathered([(part.name or "", _value(part, data)) for part, data in filled])


def _value(part: MultipartSegment, data: bytes) -> bytes | str:
    try:
        return data if part.filename is not None else data.decode(part.charset or "utf-8")
    except (LookupError, ValueError):
        raise _malformed("Send text as UTF-8, and a photo with a file name.") from None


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
