import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

REVISION = "a" * 40


class Publisher(BaseHTTPRequestHandler):
    """It serves files by their name, as both the hub and dlib's publisher do."""

    def do_HEAD(self):
        name = self.path.rpartition("/")[2].removesuffix(".bz2")
        self.server.asked.append(name)
        body = self.server.files.get(name, 403)
        if body == "stall":
            self.server.released.wait(60)
        elif isinstance(body, int):
            self.send_error(body)
        else:
            self.send_response(200)
            for header in {
                "Content-Length": len(body),
                "ETag": '"1"',
                "X-Repo-Commit": REVISION,
            }.items():
                self.send_header(*header)
            self.end_headers()
            return body
        return b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def listening_publisher():
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        server.url = f"http://127.0.0.1:{server.server_port}"
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("HF_ENDPOINT", server.url)
        from huggingface_hub import constants

        assert server.url == constants.ENDPOINT, "The client was loaded before it could be told."
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def publisher(listening_publisher):
    """`files` holds each name's bytes, a status, or "stall"."""
    server = listening_publisher
    server.files, server.asked, server.released = {}, [], threading.Event()
    yield server
    server.released.set()
