"""Input that is cheap to send and costly to read."""

import base64
import json
import socket
import sys
from contextlib import suppress

import pytest

from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.memory import peak_memory, reset_peak

MARKS = "a" + "\u0315\u0300" * 2400
SIZE = 12 * 2**20
URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data; boundary=b"
JSON = "application/json"


@pytest.mark.parametrize("text", [MARKS, MARKS * 9, "\u0f73" * 4000], ids=["run", "long", "split"])
@pytest.mark.parametrize("field", ["subject", "label", "consent", "collection", "model"])
def test_combining_marks_are_refused_before_they_are_normalised(server, field, text):
    reply = server.api().post("/enrol", json={"subject": "Ada", "images": ["QQ=="], field: text})
    assert refusal(reply) == (422, "invalid_request")
    assert reply.json()["detail"].endswith(("marks in a row.", "it is too long."))


@pytest.mark.parametrize(
    "address", ["/subjects?search={}", "/audit?after={}", "/subjects/{}", "/collections/{}"]
)
def test_so_are_those_in_an_address(server, address):
    assert "marks in a row" in server.api().get(address.format(MARKS)).json()["detail"]


def test_a_name_is_measured_once_it_is_composed(api):
    assert (
        ok(api.post("/subjects", json={"subject": "e\u0323\u0302" * 200}))["subject"] == "ệ" * 200
    )


def text_part(name, data):
    return b'--b\r\nContent-Disposition: form-data; name="%b"\r\n\r\n%b\r\n--b--' % (name, data)


FLOODS = {
    "escaped photo": (URLENCODED, lambda: b"image=" + b"%41" * (SIZE // 3), 415),
    "escaped text": (URLENCODED, lambda: b"cues=" + b"%41" * (SIZE // 3), 413),
    "escaped name": (URLENCODED, lambda: b"%41" * (SIZE // 3), 413),
    "escaped data URL": (JSON, lambda: b'{"image": "data:,%b"}' % (b"%41" * (SIZE // 3)), 415),
    "spaced base64": (JSON, lambda: b'{"image": "%b"}' % (b"AA " * (SIZE // 3)), 415),
    "spaced part": (MULTIPART, lambda: text_part(b"image", b"AA " * (SIZE // 3)), 415),
    "text part": (MULTIPART, lambda: text_part(b"cues", b"a" * SIZE), 413),
    "nested lists": (JSON, lambda: b"[%b0]" % ((b"[" * 150 + b"]" * 150 + b",") * 40_000), 413),
    "long numbers": (JSON, lambda: b"[%b0]" % ((b"9" * 4000 + b",") * 3000), 413),
    "many strings": (JSON, lambda: b'""' * (SIZE // 2), 413),
    "a wide string": (JSON, lambda: b'{"image": "%b\\ud83d\\ude00"}' % (b"A" * SIZE), 422),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("flood", FLOODS)
def test_memory_stays_in_proportion(server, flood):
    kind, body, status = FLOODS[flood]
    before = reset_peak(server.process.pid)
    reply = server.api().post("/identify", content=body(), headers={"Content-Type": kind})
    assert peak_memory(server.process.pid) - before < 6 * SIZE
    assert refusal(reply)[0] == status


def test_large_json_is_read_like_small(api):
    padded = base64.encodebytes(photo(0) + bytes(4 * 2**20)).decode()
    body = json.dumps({"subject": 'Zoë "😀"', "images": [padded], "noses": [[46.5, 66]]})
    enrolment = ok(api.post("/enrol", content=body.replace("/", "\\/").replace("+", "\\u002B")))
    assert (enrolment["subject"], len(enrolment["accepted"])) == ('Zoë "😀"', 1)


def test_a_body_that_can_hold_no_photo_is_small(server):
    api = server.api()
    assert refusal(api.post("/subjects", json={"subject": " " * 2**20})) == (413, "too_large")
    reply = api.post("/api/v1/recognition/faces/delete", json=[""] * 2**19)
    assert (reply.status_code, reply.json()["code"]) == (400, 36)
    assert "1 MiB" in reply.json()["message"]


def test_a_query_has_few_fields(server):
    reply = server.api().get("/subjects?" + "&".join(f"{number:x}" for number in range(9000)))
    assert "more than 200 fields" in reply.json()["detail"]


def replies_to(server, request):
    """All that the server says before it closes the connection."""
    host, port = server.url.removeprefix("http://").split(":")
    said = b""
    with socket.create_connection((host, int(port)), timeout=10) as connection:
        with suppress(ConnectionError):
            connection.sendall(request)
        with suppress(ConnectionError):
            while chunk := connection.recv(2**16):
                said += chunk
    return said


CHUNKED = b"POST /identify HTTP/1.1\r\nX-API-Key: KEY\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    ("request_bytes", "reason"),
    [
        (b"GET /healthz HTTP/1.1\r\nX-Request-ID: " + MARKS.encode() * 9, b"64 KiB"),
        (b"GET /healthz HTTP/1.1\r\n" + b"a: b\r\n" * 20_000, b"64 KiB"),
        (b"GET /" + b"%41" * 30_000, b"64 KiB"),
        (CHUNKED + b"0\r\n" + b"a: b\r\n" * 30_000, b"64 KiB"),
        (CHUNKED + b"1\r\nA\r\n" * 120_000, b"tiny chunks"),
        (b"GET /healthz HTTP/1.1\r\n\r\n" * 1000, b"requests are waiting"),
    ],
    ids=["long header", "many headers", "long path", "trailers", "tiny chunks", "pipelining"],
)
def test_a_connection_that_floods_is_closed(server, request_bytes, reason):
    assert reason in replies_to(server, request_bytes.replace(b"KEY", server.key.encode()))


def test_large_headers_and_small_chunks_within_the_limits_work(server):
    image = photo(0)
    chunks = (image[at : at + 1] for at in range(len(image)))
    headers = {"Content-Type": "image/x-portable-graymap", "Cookie": "a" * 60_000}
    assert ok(server.api().post("/analyse", content=chunks, headers=headers))["faces"]
