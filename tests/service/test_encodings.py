"""Decoding by blocks gives what the standard library gives for the whole."""

import base64
import json
from urllib.parse import unquote_to_bytes

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien_service.schemas.encodings import (
    BLOCK,
    MAX_JSON_AT_ONCE,
    from_base64,
    parse_json,
    unescaped,
)

seeded = settings(max_examples=150, derandomize=True, deadline=None)


def cut(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


@seeded
@given(st.text("%41aFz é").map(str.encode), st.integers(1, 9))
def test_escapes_may_straddle_blocks(text, size):
    assert b"".join(unescaped(cut(text, size))) == unquote_to_bytes(text)


@seeded
@given(
    st.binary(max_size=99),
    st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]),
    st.sampled_from([b"", b"=\n"]),
    st.integers(1, 9),
)
def test_base64_in_any_dialect(data, encode, dropped, size):
    assert from_base64(cut(encode(data).rstrip(dropped), size)) == data


@pytest.mark.parametrize("text", [b"A", b"QQ==QQ==", b"AAAA=AAA", b"photo.jpg"])
@pytest.mark.parametrize("size", [1, 4, 99])
def test_what_is_not_base64_is_refused(text, size):
    with pytest.raises(ValueError):
        from_base64(cut(text, size))


VALUES = st.recursive(
    st.none() | st.integers() | st.text() | st.text('"\\/u😀'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@settings(seeded, max_examples=25)
@given(VALUES, st.booleans(), st.integers(0, 9))
def test_large_json_keeps_every_value(value, escaped, shift):
    long = "A" * (BLOCK - shift) + '\0\\"\n' + "A" * MAX_JSON_AT_ONCE
    assert parse_json(json.dumps([value, long], ensure_ascii=escaped).encode()) == [value, long]


@pytest.mark.parametrize("ending", [b"", b'\\"]', b'\\x"]', b'\\ud83d"]', b'" "a"]', b'\n"]'])
def test_large_json_that_is_malformed_is_refused(ending):
    with pytest.raises(ValueError):
        parse_json(b'["' + b"A" * MAX_JSON_AT_ONCE + ending)
