"""JSON, base64 and percent-escapes, decoded a block at a time.

One library call on a large text would hold the interpreter's lock, and with it the event loop,
and `unquote` takes 80 times its input in memory. Each function raises `ValueError`.
"""

import base64
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

from pydantic_core import from_json

BLOCK = 2**16
MAX_JSON_VALUES = 20_000
"""Tiny values take far more memory than their text."""
MAX_JSON_AT_ONCE = 4 * 2**20

_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_WHITESPACE = b" \t\n\r\v\f"
# Characters and whole escapes. The halves of a surrogate pair stay together.
_JSON_CHARACTERS = re.compile(
    rb'(?:[^"\\]++|\\[^u]|\\u[dD][89abAB]..\\u....|\\u(?![dD][89abAB])....)*+'
)


class TooMuchJson(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"it holds more than {MAX_JSON_VALUES:,} values, or too much besides photos"
        )


def blocks_of(text: str | memoryview, start: int = 0) -> Iterator[bytes]:
    for at in range(start, len(text), BLOCK):
        block = text[at : at + BLOCK]
        yield block.encode("ascii") if isinstance(block, str) else bytes(block)


def unescaped(blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        text = rest + block
        cut = text.rfind(b"%", -2)
        text, rest = (text, b"") if cut < 0 else (text[:cut], text[cut:])
        yield unquote_to_bytes(text)
    yield rest


def from_base64(blocks: Iterable[bytes]) -> bytes:
    """Either alphabet, with or without padding and line breaks."""
    decoded, rest = io.BytesIO(), b""
    for block in blocks:
        text = rest + block.translate(_FROM_URL_SAFE, _WHITESPACE)
        if b"=" in (unpadded := text.rstrip(b"=")):
            raise ValueError("padding comes only at the end")
        whole = len(unpadded) // 4 * 4
        decoded.write(base64.b64decode(text[:whole], validate=True))
        rest = text[whole : whole + 4]
    rest = rest.rstrip(b"=")
    decoded.write(base64.b64decode(rest + b"=" * (-len(rest) % 4), validate=True))
    return decoded.getvalue()


def parse_json(text: bytes) -> Any:
    if len(text) <= MAX_JSON_AT_ONCE:
        if sum(map(text.count, b",[{")) > MAX_JSON_VALUES:
            raise TooMuchJson
        return from_json(text, cache_strings=False)
    # Only photos make JSON this large. Each string is read apart, and its number stands in for it.
    outline, at = bytearray(), 0
    strings: list[str] = []
    while True:
        quote = text.find(b'"', at)
        end = len(text) if quote < 0 else quote
        if len(outline) + end - at > MAX_JSON_AT_ONCE // 2 or len(strings) > MAX_JSON_VALUES:
            raise TooMuchJson
        outline += text[at:end]
        if quote < 0:
            return _with_strings(parse_json(bytes(outline)), strings)
        outline += b'"%d"' % len(strings)
        string, at = _json_string(text, quote + 1)
        strings.append(string)


def _json_string(text: bytes, at: int) -> tuple[str, int]:
    """The string whose first character is `at`, and the place after its closing quote."""
    pieces: list[str] = []
    while not text.startswith(b'"', at):
        piece = _JSON_CHARACTERS.match(text, at, at + BLOCK)
        if not piece or not piece[0]:
            raise ValueError("a string has a bad escape or no end")
        pieces.append(from_json(b'"%b"' % piece[0], cache_strings=False))
        # One wide character would make Python store every character wide.
        if len(pieces) > 1 and not (pieces[0].isascii() and pieces[-1].isascii()):
            raise ValueError("a long string is not base64")
        at = piece.end()
    return "".join(pieces), at + 1


def _with_strings(value: Any, strings: list[str]) -> Any:
    if isinstance(value, dict):
        return {strings[int(key)]: _with_strings(one, strings) for key, one in value.items()}
    if isinstance(value, list):
        return [_with_strings(one, strings) for one in value]
    return strings[int(value)] if isinstance(value, str) else value
