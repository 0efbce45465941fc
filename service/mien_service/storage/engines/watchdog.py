"""Ends the waits on a database server that has frozen.

Such a server's kernel still acknowledges packets, so no TCP timeout fires, and the server cannot
enforce its own timeouts. A slow statement is as silent, but its server accepts new connections.
"""

import os
import socket
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field

SUSPECT_AFTER = 1.0
"""Seconds that a connection is in use before the server is probed, and between probes."""


@dataclass
class _Watch:
    channel: socket.socket
    since: float = field(default_factory=time.monotonic)
    answered: bool = False


class Watchdog:
    def __init__(self, server_answers: Callable[[], bool]) -> None:
        self._server_answers = server_answers
        self._lock = threading.Lock()
        self._watches: dict[Hashable, _Watch] = {}
        self._running = False
        self.frozen_at = -1.0
        """When a probe last failed, by `time.monotonic`."""

    def watch(self, connection: Hashable, fileno: int) -> None:
        self.release(connection)
        with self._lock:
            self._watches[connection] = _Watch(socket.socket(fileno=os.dup(fileno)))
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="watchdog", daemon=True).start()

    def confirm(self, connection: Hashable) -> None:
        """It has answered a ping, so from now on it may be slow."""
        with self._lock:
            if watch := self._watches.get(connection):
                watch.answered = True

    def release(self, connection: Hashable) -> None:
        with self._lock:
            if watch := self._watches.pop(connection, None):
                watch.channel.close()

    def _run(self) -> None:
        while True:
            time.sleep(SUSPECT_AFTER / 4)
            with self._lock:
                if not self._watches:
                    self._running = False
                    return
                cutoff = time.monotonic() - SUSPECT_AFTER
                suspects = {key: one for key, one in self._watches.items() if one.since < cutoff}
            if suspects:
                self._judge(suspects, self._server_answers())

    def _judge(self, suspects: dict[Hashable, _Watch], server_answers: bool) -> None:
        with self._lock:
            if not server_answers:
                self.frozen_at = time.monotonic()
            for key, watch in list(self._watches.items()):
                suspected = suspects.get(key) is watch
                if not server_answers or (suspected and not watch.answered):
                    with self._watches.pop(key).channel as channel, suppress(OSError):
                        channel.shutdown(socket.SHUT_RDWR)  # Its reader wakes with an error.
                elif suspected:
                    watch.since = time.monotonic()
