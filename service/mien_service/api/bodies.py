"""One request model from a form, JSON or a bare photo, read in memory and within the limits."""

import io
import re
from asyncio import to_thread
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

from fastapi import Depends, Request
from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from pydantic import BaseModel, ValidationError
from starlette.datastructures import ImmutableMultiDict

from mien_service.api.limits import AcceptedRequest
from mien_service.api.problems import invalid_fields
from mien_service.errors import Invalid
from mien_service.schemas.encodings import TooMuchJson, blocks_of, parse_json, unescaped
from mien_service.settings import MAX_REQUEST_BYTES

Fields: TypeAlias = dict[str, Any]

PHOTO_FIELDS = ("image", "images", "file", "other_image", "video", "source_image", "target_image")
MAX_FIELDS = 200
MAX_TEXT_BYTES = 2**20
"""For a body that can hold no photo, and for the fields of a form that are not photos."""
MAX_CONTENT_TYPE = 1000
INLINE_BYTES = 2**16
"""More text than this is decoded in a thread."""

# Every photo format but PNM has a NUL or a high byte this early, and base64 has none.
_BINARY = re.compile(rb"P[1-6]\s|.{0,30}[\0\x80-\xff]", re.DOTALL)


@dataclass(frozen=True)
class Body:
    model: type[BaseModel]

    @cached_property
    def photo_field(self) -> str | None:
        """The field that a bare photo fills."""
        return next((name for name in PHOTO_FIELDS if name in self.model.model_fields), None)

    async def __call__(self, request: Request) -> BaseModel:
        content_type = request.headers.get("content-type", "")[:MAX_CONTENT_TYPE]
        kind, options = parse_options_header(content_type)
        chunks = _upload(request, MAX_REQUEST_BYTES if self.photo_field else MAX_TEXT_BYTES)
        if kind == "multipart/form-data":
            parts = await _read_parts(chunks, options.get("boundary", ""))
            decode = partial(_from_parts, parts)
            encoded = sum(len(data) for part, data in parts if part.filename is None)
        else:
            body = await _joined(chunks)
            decode = partial(self._from_bytes, body, kind)
            encoded = 0 if self.photo_field and kind.startswith("image/") else len(body)
        query = request.query_params if request.scope["query_string"] else {}
        given = {name: query[name] for name in self.model.model_fields if name in query}
        if encoded > INLINE_BYTES:
            return await to_thread(self._validated, given, decode)
        return self._validated(given, decode)

    def _validated(self, query: Fields, decode: Callable[[], Fields]) -> BaseModel:
        try:
            return self.model.model_validate(query | decode())
        except ValidationError as error:
            raise invalid_fields(error.errors(include_input=False, include_url=False)) from None

    def _from_bytes(self, body: bytes, kind: str) -> Fields:
        is_file = kind == "application/octet-stream" and _BINARY.match(body)
        if kind.startswith("video/") and "video" in self.model.model_fields:
            return {"video": body}
        if self.photo_field and (is_file or kind.startswith("image/")):
            return {self.photo_field: body}
        # `curl -d` calls everything a form.
        if kind == "application/x-www-form-urlencoded" and not body.startswith(b"{"):
            try:
                return _gathered(list(_urlencoded(body)))
            except UnicodeError:
                raise _malformed("Send files as multipart/form-data, as `curl -F` does.") from None
        return _from_json(body) if body else {}


def parsed(model: type[BaseModel]) -> Any:
    """Put it after the parameter that checks the key. Fields may also come in the query."""
    return Depends(Body(model))


async def read_bytes(request: Request) -> bytes:
    """A body that holds no photo."""
    return await _joined(_upload(request, MAX_TEXT_BYTES))


def _upload(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    accepted: AcceptedRequest = request.state.accepted
    return accepted.upload(request, limit)


async def _joined(chunks: AsyncGenerator[bytes, None]) -> bytes:
    body = io.BytesIO()
    async for chunk in chunks:
        body.write(chunk)
    return body.getvalue()


async def _read_parts(
    chunks: AsyncGenerator[bytes, None], boundary: str
) -> list[tuple[MultipartSegment, bytes]]:
    """In memory, so that no upload touches the temp folder."""
    parts: list[tuple[MultipartSegment, io.BytesIO]] = []
    try:
        # A file's name is never used, so it may be in any encoding.
        with PushMultipartParser(
            boundary, max_segment_count=MAX_FIELDS, header_charset="latin-1"
        ) as parser:
            async for chunk in chunks:
                for event in parser.parse(chunk):
                    if isinstance(event, MultipartSegment):
                        parts.append((event, io.BytesIO()))
                    elif event:
                        parts[-1][1].write(event)
    except MultipartError as error:
        raise _malformed(f"The form cannot be read. {error}.") from None
    # Browsers send a file input that was left empty.
    return [(part, data.getvalue()) for part, data in parts if data.tell() or part.filename != ""]


def _from_parts(parts: list[tuple[MultipartSegment, bytes]]) -> Fields:
    texts = (
        data for part, data in parts if part.filename is None and part.name not in PHOTO_FIELDS
    )
    _check_text(sum(map(len, texts)))
    return _gathered([(part.name or "", _value(part, data)) for part, data in parts])


def _value(part: MultipartSegment, data: bytes) -> bytes | str:
    if part.filename is not None:
        return data
    if part.name in PHOTO_FIELDS:
        return data if _BINARY.match(data) else data.decode("latin-1")
    try:
        return data.decode(part.charset or "utf-8")
    except (LookupError, ValueError):
        raise _malformed("Send text as UTF-8, or declare its part's charset.") from None


def _urlencoded(body: bytes) -> Iterator[tuple[str, str]]:
    def decoded(raw: memoryview, encoding: str) -> str:
        spaced = (block.replace(b"+", b" ") for block in blocks_of(raw))
        return b"".join(unescaped(spaced)).decode(encoding)

    pairs, text_bytes = body.split(b"&", MAX_FIELDS), 0
    if len(pairs) > MAX_FIELDS:
        raise _malformed(
            f"The form has more than {MAX_FIELDS} fields. Send files as `curl -F` does."
        )
    for pair in filter(None, pairs):
        equals = pair.index(b"=") if b"=" in pair else len(pair)
        _check_text(text_bytes := text_bytes + equals)
        name, value = decoded(memoryview(pair)[:equals], "utf-8"), memoryview(pair)[equals + 1 :]
        if name not in PHOTO_FIELDS:
            _check_text(text_bytes := text_bytes + len(value))
        yield name, decoded(value, "ascii" if name in PHOTO_FIELDS else "utf-8")


def _check_text(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        detail = f"The form has more than {MAX_TEXT_BYTES // 2**20} MiB of text besides its photos."
        raise Invalid("too_large", detail)


def _gathered(parts: list[tuple[str, Any]]) -> Fields:
    """A field that comes several times is a list."""
    form = ImmutableMultiDict(parts)
    return {name: values if len(values := form.getlist(name)) > 1 else form[name] for name in form}


def _from_json(body: bytes) -> Fields:
    try:
        fields = parse_json(body.removeprefix(b"\xef\xbb\xbf"))
    except TooMuchJson as error:
        raise Invalid("too_large", f"The body is too large: {error}.") from None
    except ValueError as error:
        raise _malformed(f"The body is neither multipart/form-data nor JSON ({error}).") from None
    if not isinstance(fields, dict):
        raise _malformed("The JSON body must be an object.")
    return fields


def _malformed(detail: str) -> Invalid:
    return Invalid("invalid_request", detail)
