"""A camera's side of /watch, with a plain WebSocket client."""

import json
from contextlib import contextmanager
from urllib.parse import urlencode

from websockets.sync.client import connect

PATIENCE = 120


class Camera:
    def __init__(self, socket):
        self.socket = socket
        self.arrivals = []
        self.seconds = 0.0

    def receive(self):
        return json.loads(self.socket.recv(PATIENCE))

    def show(self, frame, step=0.1):
        """The answer to a frame that was taken `step` seconds after the last."""
        self.seconds += step
        self.socket.send(json.dumps({"type": "time", "seconds": self.seconds}))
        self.socket.send(frame)
        while (message := self.receive())["type"] == "arrival":
            self.arrivals.append(message)
        return message

    def play(self, frames):
        """The faces of each frame."""
        answers = [self.show(frame) for frame in frames]
        assert not any(answer["error"] for answer in answers), answers
        return [answer["faces"] for answer in answers]

    def end(self):
        """End the visits, and give the names of those who have arrived since the last end."""
        self.socket.send('{"type": "end"}')
        assert self.receive() == {"type": "ended"}
        names, self.arrivals = [arrival["subject"] for arrival in self.arrivals], []
        return names


def address(server, **query):
    return f"{server.url.replace('http', 'ws', 1)}/watch?{urlencode(query)}"


@contextmanager
def watching(server, key=None, **query):
    headers = {"X-API-Key": server.key if key is None else key}
    with connect(address(server, **query), additional_headers=headers, proxy=None) as socket:
        yield Camera(socket)
