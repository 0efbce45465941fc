"""A stand-in for the hub and for GitHub, on a line that can be slow and can be cut."""

import hashlib
import os
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mien_models.networks.weights import SFACE
from tests.support.server import Server

CHUNK = 16_000
REDIRECTION = """
from mien_models.networks import weights

for file in vars(weights).values():
    if isinstance(file, weights.WeightFile):
        vars(file)["addresses"] = ({url!r} + "/{{}}",)
vars(weights.SFACE).update(size={size}, sha256={sha256!r})
"""


class Publisher(ThreadingHTTPServer):
    """`files` holds each name's bytes, a status, "stall" or "page". Any other name gets 403."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.asked = {}, []
        self.cuts = []
        """The line is cut when `sent` reaches each of these."""
        self.sent = self.sending = 0
        self.bytes_a_second, self.resumes = float("inf"), True
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def customer(self, folder, sface=None, offline=None, **settings):
        """A `Server` that fetches every network from here, and takes `sface` for the real one."""
        server = Server(folder, offline=offline, **settings)
        size = len(sface) if sface else SFACE.size
        sha256 = hashlib.sha256(sface).hexdigest() if sface else SFACE.sha256
        script = REDIRECTION.format(url=self.url, size=size, sha256=sha256)
        (server.folder / "sitecustomize.py").write_text(script)
        paths = filter(None, [str(server.folder), os.environ.get("PYTHONPATH")])
        server.environment["PYTHONPATH"] = os.pathsep.join(paths)
        return server


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.asked.append(name)
        match body := self.server.files.get(name, 403):
            case "stall":
                self.server.closing.wait()
            case "page":
                self.send_error(200)
            case int():
                self.send_error(body)
            case _:
                self._send_file(body)

    def _send_file(self, body):
        start = int(self.headers["Range"][len("bytes=") : -1]) if self.server.resumes else 0
        if start >= len(body):
            self.send_error(416)
            return
        self.send_response(206 if self.server.resumes else 200)
        self.send_header("Content-Length", len(body) - start)
        self.end_headers()
        self.server.sending += 1
        with suppress(ConnectionError):
            self._send_from(start, body)
        self.server.sending -= 1

    def _send_from(self, start, body):
        line = self.server
        while start < len(body) and not line.closing.is_set():
            if line.cuts and line.sent == line.cuts[0]:
                line.cuts.pop(0)
                return
            room = min(CHUNK, line.cuts[0] - line.sent) if line.cuts else CHUNK
            chunk = body[start : start + room]
            start, line.sent = start + len(chunk), line.sent + len(chunk)
            self.wfile.write(chunk)
            time.sleep(len(chunk) / line.bytes_a_second)

    def log_message(self, *_):
        pass
