"""What events are sent to, on loopback: a webhook's receiver, mosquitto and a subscriber."""

import json
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from getpass import getuser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from paho.mqtt.client import Client, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.server import eventually

needs_mosquitto = pytest.mark.skipif(not shutil.which("mosquitto"), reason="needs mosquitto")


def certificate(folder):
    """The files of a self-signed certificate for `localhost`, and of its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    files = folder / "cert.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=DNS:localhost", "-out", files[0], "-keyout", files[1]]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    return files


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes
    time: float

    @property
    def event(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        receiver, headers = self.server.receiver, {n.lower(): v for n, v in self.headers.items()}
        answer = receiver.answer
        receiver.calls.append(call := Call(self.path, headers, body, time.time()))
        with suppress(OSError):
            if status := answer(call, self.wfile) if callable(answer) else answer:
                self.send_response(status)
                self.send_header("location", "/elsewhere")
                self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Receiver:
    """`answer` is a status, or a function of the call and the stream that returns one or None."""

    def __init__(self, answer=204, tls=None):
        self.answer, self.calls, self.port, self._tls = answer, [], 0, tls

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/hook"

    def start(self):
        self._server = server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        server.receiver, self.port = self, server.server_port
        if self._tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*self._tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def events(self, count):
        """Waits for at least that many."""
        eventually(lambda: len(self.calls) >= count)
        return [call.event for call in self.calls]


class Mosquitto:
    def __init__(self, folder, *settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        lines = [f"user {getuser()}", "log_dest none", f"listener {self.port} 127.0.0.1"]
        self._config.write_text("\n".join([*lines, "allow_anonymous true", *settings, ""]))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = psutil.Popen(["mosquitto", "-c", self._config])
        eventually(lambda: self.process.poll() is not None or self.process.net_connections())
        assert self.process.poll() is None
        return self

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()


class Subscriber:
    """With a `session`, the broker queues its messages while it is away."""

    def __init__(self, broker, topic="#", session=""):
        self.messages, subscribed = [], threading.Event()
        self.client = client = Client(
            CallbackAPIVersion.VERSION2, session, clean_session=not session, protocol=MQTTv311
        )
        client.on_message = lambda _, __, message, note=self.messages.append: note(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", broker.port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        assert subscribed.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def under(self, prefix):
        return [message for message in self.messages if message.topic.startswith(prefix)]

    def latest(self, prefix):
        """The last payload of each topic, unless it was empty."""
        last = {message.topic: message.payload for message in self.under(prefix)}
        return {topic: payload for topic, payload in last.items() if payload}
