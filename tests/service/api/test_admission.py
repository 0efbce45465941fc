import http.client
import json
from contextlib import ExitStack, closing, contextmanager

import pytest

from mien_service.settings import MAX_REQUEST_BYTES
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.server import KEY, Server, eventually


@contextmanager
def promised(server, path, length, key=KEY):
    """A request that has sent its headers and none of its body."""
    address = server.url.removeprefix("http://")
    with closing(http.client.HTTPConnection(address, timeout=120)) as connection:
        connection.request("POST", path, headers={"X-API-Key": key, "Content-Length": length})
        yield connection


def verdict(connection):
    with connection.getresponse() as reply:
        return reply.status, json.load(reply)["code"]


@pytest.mark.parametrize(
    ("key", "length", "expected"),
    [("wrong", 1000, (401, "unknown_key")), (KEY, MAX_REQUEST_BYTES + 1, (413, "too_large"))],
)
def test_a_refusal_does_not_wait_for_the_body(server, key, length, expected):
    with promised(server, "/enrol", length, key) as connection:
        assert verdict(connection) == expected


def test_a_body_of_no_stated_length_is_bounded_too(server):
    chunks = (bytes(2**20) for _ in range(MAX_REQUEST_BYTES // 2**20 + 1))
    assert refusal(server.api().post("/enrol", content=chunks)) == (413, "too_large")


def test_a_flood_of_enrolments_gets_503_and_does_not_stop_identification(server):
    api = server.api()

    def in_progress(count):
        return f'mien_requests_in_hand{{scope="enrol"}} {count}.0' in api.get("/metrics").text

    with ExitStack() as stalled:
        for _ in range(64):
            stalled.enter_context(promised(server, "/enrol", MAX_REQUEST_BYTES))
        eventually(lambda: in_progress(64))
        reply = api.enrol("Ada", photo(0))
        assert (refusal(reply), reply.headers["Retry-After"]) == ((503, "overloaded"), "1")
        ok(api.identify(photo(0)))
    eventually(lambda: in_progress(0))


def test_a_stalled_upload_times_out(tmp_path):
    server = Server(tmp_path, upload_timeout=0.2).start()
    try:
        with promised(server.wait_until_listening(), "/identify", 1000) as connection:
            connection.send(b"{")
            assert verdict(connection) == (408, "upload_timeout")
    finally:
        server.stop()
