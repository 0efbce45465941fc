"""The parts of one running replica, or of a command on the server."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import sqlalchemy as sa

from mien_service.domain.tries import Tries
from mien_service.errors import Unavailable
from mien_service.settings import Settings
from mien_service.storage.arrival_queue import ArrivalQueue
from mien_service.storage.cameras import CameraNews
from mien_service.storage.database import Database
from mien_service.storage.directory import Directory
from mien_service.storage.last_seen import LastSeen
from mien_service.storage.result_queue import ResultQueue
from mien_service.storage.schema import migrate
from mien_service.storage.settings_cache import SettingsCache
from mien_service.storage.tables import new_id
from mien_service.workers.pool import Pool


class Service:
    """Making one migrates the database. It starts no thread or process until one is needed."""

    def __init__(self, settings: Settings) -> None:
        self.id = new_id()
        self.settings = settings
        self.database = Database(settings.database, settings.encryption_key)
        self.cache = SettingsCache(self.database)
        self.results = ResultQueue(self.database)
        self.directory = Directory(self.database)
        self.last_seen = LastSeen(self.database)
        self.events_waiting = threading.Event()
        """Set after a commit to the outbox, so that its events leave at once."""
        self.arrivals = ArrivalQueue(self.database, self.events_waiting)
        self.tries = Tries()
        self.workers = Pool(settings)
        self.cameras = CameraNews()
        migrate(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()
        self.arrivals.close()
        self.database.close()

    @contextmanager
    def write(self, *, use_reserve: bool = False) -> Iterator[sa.Connection]:
        """A transaction whose changes every later request to this replica sees."""
        with self.database.write(use_reserve=use_reserve) as connection:
            yield connection
        try:
            self.cache.refresh()
        except Unavailable:  # The write stands, so its reply must not be a refusal.
            self.cache.invalidate()
