"""Cameras on loopback: RTSP through mediamtx, and MJPEG over HTTP."""

import io
import json
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Empty, SimpleQueue
from urllib.parse import quote

import av
import psutil
import pytest

from tests.support.server import MIEN, eventually

RATE = 10
USER, PASSWORD = "viewer", "s3cret@Door!"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class RtspServer:
    """mediamtx. Anybody may publish, and reading needs the password."""

    def __init__(self, folder, tls=None):
        if not shutil.which("mediamtx"):
            pytest.skip("needs mediamtx")
        self.port, self._folder = free_port(), Path(folder)
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": None},
        }
        if tls:
            self._secure_port = free_port()
            settings |= {
                "rtspEncryption": "optional",
                "rtspsAddress": f"127.0.0.1:{self._secure_port}",
                "rtspServerCert": str(tls[0]),
                "rtspServerKey": str(tls[1]),
            }
        (self._folder / "mediamtx.yml").write_text(json.dumps(settings))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self._folder / "mediamtx.log").open("w") as file:
            self.process = psutil.Popen(["mediamtx"], cwd=self._folder, stdout=file, stderr=file)
        return self.wait_for("[RTSP]")

    def wait_for(self, words):
        log = self._folder / "mediamtx.log"
        eventually(lambda: words in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        return self

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()

    def url(self, path, password=PASSWORD):
        return f"rtsp://{USER}:{quote(password)}@127.0.0.1:{self.port}/{path}"

    def secure_url(self, path):
        return f"rtsps://{USER}:{quote(PASSWORD)}@localhost:{self._secure_port}/{path}"


class RtspCamera:
    """Publishes an MP4 clip round and round, in real time and without encoding anything."""

    def __init__(self, server, path, clip):
        self.clip = clip
        """What is shown when nothing waits to be played. All clips must be encoded alike."""
        self._url = f"rtsp://127.0.0.1:{server.port}/{path}"
        self._waiting = SimpleQueue()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()

    def play(self, clip):
        """Show a clip once. The future gives the time at which its first frame was sent."""
        started = Future()
        self._waiting.put((clip, started))
        return started

    def _run(self):
        while not self._stopping.wait(0.1):
            with suppress(av.FFmpegError):
                self._publish()

    def _publish(self):
        with (
            av.open(io.BytesIO(self.clip)) as template,
            av.open(self._url, "w", "rtsp", {"rtsp_transport": "tcp"}) as output,
        ):
            stream = output.add_stream_from_template(template.streams.video[0])
            output.start_encoding()
            start = time.monotonic()
            for number, (packet, started) in enumerate(self._packets()):
                if self._stopping.wait(start + number / RATE - time.monotonic()):
                    return
                packet.stream, packet.time_base = stream, Fraction(1, RATE)
                packet.pts, packet.dts, packet.duration = number, number, 1
                if not started.done():
                    started.set_result(time.monotonic())
                output.mux(packet)

    def _packets(self):
        while True:
            try:
                clip, started = self._waiting.get_nowait()
            except Empty:
                clip, started = self.clip, Future()
            with av.open(io.BytesIO(clip)) as file:
                yield from ((packet, started) for packet in file.demux(video=0) if packet.size)


class MjpegCamera(ThreadingHTTPServer):
    """Shows the JPEG `picture`, which may be changed. With None it hangs up."""

    def __init__(self, picture):
        super().__init__(("127.0.0.1", 0), _MjpegStream)
        self.picture, self.sent = picture, 0
        self.url = f"http://127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.picture = None
        self.shutdown()
        self.server_close()


class _MjpegStream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(ConnectionError):
            while picture := self.server.picture:
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}"
                self.wfile.write(head.encode() + b"\r\n\r\n" + picture + b"\r\n")
                self.server.sent += 1
                time.sleep(1 / RATE)

    def log_message(self, *_):
        pass


class Watcher:
    """`mien watch --json` as a real process."""

    def __init__(self, server, key, *arguments):
        self._out, self._err = server.folder / "watch.out", server.folder / "watch.err"
        environment = server.environment | {"MIEN_URL": server.url, "MIEN_API_KEY": key}
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = psutil.Popen(
                [MIEN, "watch", "--json", *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.terminate()
        self.process.wait(60)

    def arrivals(self):
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    def said(self):
        return self._err.read_text()
