"""Cameras that do not follow the standards, and addresses that are no camera's."""

import socketserver
import ssl
import threading
from contextlib import closing, contextmanager, suppress
from itertools import islice
from types import SimpleNamespace

import av
import numpy as np
import pytest

from mien_service.camera.backlog import newest_frames
from mien_service.camera.sources import NO_PICTURE, Source
from mien_service.images import encode_jpeg
from tests.support.cameras import RtspCamera, RtspServer
from tests.support.receivers import certificate
from tests.support.videos import encoded

PICTURE = np.full((120, 160, 3), 99, np.uint8)
JPEG = encode_jpeg(PICTURE)
LENGTH = b"Content-Length: %d\r\n" % len(JPEG)
PART = b"Content-Type: image/jpeg\r\n" + LENGTH + b"\r\n" + JPEG + b"\r\n"
STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=frame\r\n\r\n"
PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>Sign in</html>"


@contextmanager
def answering(head, repeated=b"", tls=None):
    """The port of a server that sends `head`, and then `repeated` for as long as it is read."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(4096)
                self.request.sendall(head)
                while repeated and not closed.wait(0.02):
                    self.request.sendall(repeated)

    closed = threading.Event()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_address[1]
        finally:
            closed.set()
            server.shutdown()


def read(address):
    """The widths of three frames. A complaint is raised."""

    def report(state):
        if state.startswith(NO_PICTURE):
            raise LookupError(state)

    with closing(Source.at(address, {}).frames(report)) as frames:
        return [frame.width for frame in islice(frames, 3)]


@pytest.mark.parametrize("path", ["video", "video.jpg"])
@pytest.mark.parametrize(
    ("head", "repeated"),
    [
        pytest.param(STREAM, b"--frame\r\n" + PART, id="as the standard says"),
        pytest.param(STREAM, PART + b"--frame\r\n", id="no first boundary"),
        pytest.param(STREAM, b"--frame\r\n--frame\r\n" + PART, id="doubled boundary"),
        pytest.param(STREAM, b"--frame\r\n" + PART.partition(b"\n")[2], id="no content type"),
        pytest.param(b"HTTP/1.1 200 OK\r\n" + PART[:-2], b"", id="snapshot"),
        pytest.param(b"HTTP/1.0 200 OK\r\n\r\n" + JPEG, b"", id="snapshot of no stated length"),
    ],
)
def test_jpegs_over_http_are_read_without_a_complaint(head, repeated, path):
    with answering(head, repeated) as port:
        assert read(f"http://127.0.0.1:{port}/{path}") == [160] * 3


def test_a_web_page_is_called_one():
    with answering(PAGE) as port, pytest.raises(LookupError, match="web page"):
        read(f"http://127.0.0.1:{port}/")


def test_https_needs_a_certificate_that_the_system_trusts(tmp_path, monkeypatch):
    tls = certificate(tmp_path)
    with answering(STREAM, b"--frame\r\n" + PART, tls) as port:
        with pytest.raises(LookupError, match="certificate"):
            read(f"https://localhost:{port}/")
        monkeypatch.setenv("SSL_CERT_FILE", str(tls[0]))
        assert read(f"https://localhost:{port}/") == [160] * 3


def test_so_does_rtsps(tmp_path, monkeypatch):
    tls = certificate(tmp_path)
    with RtspServer(tmp_path, tls) as server, RtspCamera(server, "door", encoded([PICTURE] * 3)):
        server.wait_for("is publishing")
        with pytest.raises(LookupError, match="certificate"):
            read(server.secure_url("door"))
        monkeypatch.setenv("SSL_CERT_FILE", str(tls[0]))
        assert read(server.secure_url("door")) == [160] * 3


def test_a_webcam_that_asks_to_be_tried_again_is(tmp_path):
    """As a Mac's does between frames."""
    (tmp_path / "clip.avi").write_bytes(encoded([PICTURE] * 3, "avi", "mjpeg"))
    with av.open(tmp_path / "clip.avi") as container:
        packets = container.demux(video=0)

        def demux(_):
            if packet := next(packets, None):
                yield packet
                raise av.BlockingIOError(11, "Resource temporarily unavailable")

        assert list(newest_frames(SimpleNamespace(streams=container.streams, demux=demux)))
        assert next(packets, None) is None
