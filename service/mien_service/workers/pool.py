"""Exactly one worker for each version that is served."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mien_service.settings import Settings
from mien_service.storage.versions import StoredVersion
from mien_service.workers.worker import Worker


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._workers: dict[tuple[str, str], Worker] = {}
        self._users = Counter[Worker]()

    def running(self) -> list[Worker]:
        with self._lock:
            return list(self._workers.values())

    @contextmanager
    def using(self, version: StoredVersion) -> Iterator[Worker]:
        """The worker outlasts the block, even if its version stops being served."""
        with self._lock:
            worker = self._get(version)
            self._users[worker] += 1
        try:
            yield worker
        finally:
            with self._lock:
                self._users[worker] -= 1

    def keep(self, versions: Iterable[StoredVersion]) -> None:
        """Start these versions' workers, and stop the others that nobody is using."""
        with self._lock:
            wanted = {self._get(version) for version in versions}
            spare = [
                self._workers.pop(identity)
                for identity, worker in list(self._workers.items())
                if worker not in wanted and not self._users[worker]
            ]
            self._users = +self._users
        for worker in spare:
            worker.close()

    def close(self) -> None:
        for worker in self.running():
            worker.close()

    def _get(self, version: StoredVersion) -> Worker:
        identity = (version.name, version.sha256)  # A restore can give a name to other matrices.
        if identity not in self._workers:
            self._workers[identity] = Worker(version, self._settings)
        return self._workers[identity]
