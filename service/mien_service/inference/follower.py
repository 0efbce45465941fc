"""One version's index of subjects, kept current from the change log."""

import heapq
import threading
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

import sqlalchemy as sa

from mien_models.matching.index import IndexEntry, SubjectIndex, SubjectTemplates
from mien_models.matching.matcher import Matcher
from mien_service.errors import Unavailable
from mien_service.storage import changes, templates
from mien_service.storage.database import Database
from mien_service.storage.tables import now

BATCH = 5000
RELOAD_WAIT = 5
"""Seconds that a job waits while another thread reads everybody again."""


class IndexFollower:
    """Each thread reads the log for itself, so that none waits for another's query."""

    def __init__(
        self, database: Database, version: str, matcher: Matcher, cache_bytes: int
    ) -> None:
        self._database = database
        self._version = version
        self._matcher = matcher
        self._cache_bytes = cache_bytes
        self._seen = -1
        self._applying, self._reloading = threading.Lock(), threading.Lock()
        self._reload()

    def index(self, head: int) -> SubjectIndex:
        """As of the log's entry `head` or later, and without those who have expired by now."""
        if head > self._seen:
            self.catch_up()
        with self._applying:
            if expired := self._expiries.pop_due():
                self._index.update(expired, ())
            return self._index

    def catch_up(self) -> None:
        seen = self._seen
        with self._database.read() as connection:
            news = changes.since(connection, seen, self._version)
            changed = list(self._changed(connection, list(news.subjects)))
        if not news.complete:
            self._reload_once(seen)
            return
        with self._applying:
            if news.head > self._seen:
                self._expiries.forget(news.subjects)
                self._index.update(news.subjects, self._expiries.noting(changed))
                self._seen = news.head

    def _reload_once(self, seen: int) -> None:
        if not self._reloading.acquire(timeout=RELOAD_WAIT):
            raise Unavailable("starting", "The worker is reading the subjects again.")
        try:
            if self._seen == seen:
                self._reload()
        finally:
            self._reloading.release()
        self.catch_up()

    def _reload(self) -> None:
        index = SubjectIndex(self._matcher, self._records, self._cache_bytes)
        expiries = _Expiries()
        with self._database.read() as connection:
            head = changes.head(connection)
            index.update((), expiries.noting(templates.indexed(connection, self._version)))
        with self._applying:
            self._index, self._expiries, self._seen = index, expiries, head

    def _changed(self, connection: sa.Connection, ids: list[str]) -> Iterator[templates.Indexed]:
        batches = (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
        return chain.from_iterable(
            templates.indexed(connection, self._version, batch) for batch in batches
        )

    def _records(self, ids: list[str]) -> list[SubjectTemplates]:
        with self._database.read() as connection:
            stored = templates.with_names(connection, self._version, ids)
        return [SubjectTemplates(*naming, own) for naming, own in stored.items()]


class _Expiries:
    """Expiry is read from the clock: a write at that moment may not be possible."""

    def __init__(self) -> None:
        self._times: dict[str, datetime] = {}
        self._queue: list[tuple[datetime, str]] = []

    def noting(self, subjects: Iterable[templates.Indexed]) -> Iterator[IndexEntry]:
        """Those who have not expired."""
        for collection, subject_id, expires_at, keys in subjects:
            if expires_at:
                if expires_at <= now():
                    continue
                self._times[subject_id] = expires_at
                heapq.heappush(self._queue, (expires_at, subject_id))
            yield IndexEntry(collection, subject_id, keys)

    def forget(self, ids: Iterable[str]) -> None:
        for subject_id in ids:
            self._times.pop(subject_id, None)

    def pop_due(self) -> list[str]:
        due = []
        while self._queue and self._queue[0][0] <= now():
            time, subject_id = heapq.heappop(self._queue)
            if self._times.get(subject_id) == time:
                del self._times[subject_id]
                due.append(subject_id)
        return due
