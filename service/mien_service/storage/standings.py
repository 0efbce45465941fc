"""Every subject's groups and restriction, in memory, and kept current from the change log."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from mien_service.domain.doors import Standing
from mien_service.domain.subjects import Restriction
from mien_service.storage import changes
from mien_service.storage.database import Database
from mien_service.storage.subjects import RESTRICTION
from mien_service.storage.tables import now, subjects

BATCH = 5000

_ROWS = sa.select(*subjects.c["id", "collection", "groups"], *RESTRICTION)


class Standings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._seen = -1
        self._by_id: dict[str, Standing] = {}
        self._sizes = Counter[tuple[str, str]]()

    def of(self, subject_id: str, head: int) -> Standing | None:
        """As of the log's entry `head` or later. None if they are erased or have expired."""
        if head > self._seen or subject_id not in self._by_id:  # A worker may be further ahead.
            self.follow()
        standing = self._by_id.get(subject_id)
        expiry = standing and standing.restriction.expires_at
        return None if expiry and expiry <= now() else standing

    def has(self, subject_ids: Iterable[str], head: int) -> bool:
        """Whether `of` would answer for each from memory."""
        return head <= self._seen and all(each in self._by_id for each in subject_ids)

    def groups(self, collection: str) -> dict[str, int]:
        """How many subjects are in each, by each spelling of its name."""
        self.follow()
        with self._lock:
            sizes = +self._sizes
        return {name: size for (place, name), size in sorted(sizes.items()) if place == collection}

    def follow(self) -> None:
        with self._lock, self._database.read() as connection:
            news = changes.since(connection, self._seen if self._seen >= 0 else None)
            if not news.complete:
                self._by_id = dict(_read(connection, _ROWS))
                self._sizes = Counter(_memberships(*self._by_id.values()))
            ids = list(news.subjects)
            for start in range(0, len(ids), BATCH):
                self._update(connection, ids[start : start + BATCH])
            self._seen = news.head

    def _update(self, connection: sa.Connection, ids: list[str]) -> None:
        found = dict(_read(connection, _ROWS.where(subjects.c.id.in_(ids))))
        before = (self._by_id[each] for each in ids if each in self._by_id)
        self._sizes -= Counter(_memberships(*before))
        self._sizes += Counter(_memberships(*found.values()))
        self._by_id.update(found)
        for subject_id in set(ids) - set(found):
            self._by_id.pop(subject_id, None)


def _read(
    connection: sa.Connection, rows: sa.Select[*tuple[Any, ...]]
) -> Iterator[tuple[str, Standing]]:
    shared: dict[tuple[object, ...], Standing] = {}  # Most subjects have the same as many others.
    for subject_id, collection, groups, *own in connection.execute(
        rows.execution_options(yield_per=BATCH)
    ):
        kind = (collection, tuple(groups), *own)
        if kind not in shared:
            shared[kind] = Standing(collection, tuple(groups), Restriction(*own))
        yield subject_id, shared[kind]


def _memberships(*standings: Standing) -> Iterator[tuple[str, str]]:
    return ((each.collection, group) for each in standings for group in each.groups)
