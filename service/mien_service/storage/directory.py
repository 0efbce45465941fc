"""Searching and sorting by name, in memory, because no index in the database may hold a name.

A collection is read when it is first searched, and then kept current from the change log.
"""

import heapq
import re
import threading
from collections import defaultdict
from collections.abc import Container, Iterator
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

import sqlalchemy as sa

from mien_service.domain.paging import RecordPage
from mien_service.domain.spelling import caseless, folded
from mien_service.domain.subjects import SubjectOrder
from mien_service.storage import changes
from mien_service.storage.database import Database
from mien_service.storage.paging import bad_cursor
from mien_service.storage.tables import now, subjects

SORTED_LENGTH = 100
"""Characters of a name that decide its place. A cursor holds them."""
MOST_CHANGES = 5000
"""After more, reading a collection again is as quick as following them."""

_ROWS = sa.select(
    *subjects.c["collection", "id", "name", "label", "expires_at"],
    sa.type_coerce(subjects.c.created_at, sa.BigInteger).label("created"),
)


class _Entry(NamedTuple):
    subject_id: str
    caseless_name: str
    words: str
    expires_at: datetime | None
    created: str
    """This and the next two are its places in each `SubjectOrder`."""
    name: str
    label: str


class Directory:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._seen: int | None = None
        self._collections: dict[str, dict[str, _Entry]] = {}

    def page(
        self,
        collection: str,
        *,
        among: Container[str] | None = None,
        search: str | None = None,
        same_name: str | None = None,
        order: SubjectOrder = "created",
        after: str | None = None,
        limit: int,
    ) -> tuple[RecordPage[str], int]:
        """Some subjects' ids, and how many fit in all."""
        found = self._everybody(collection)
        if among is not None:
            found = [entry for entry in found if entry.subject_id in among]
        for word in set(folded(search or "").split()):
            found = [entry for entry in found if word in entry.words]
        if same_name is not None:
            name = caseless(same_name)
            found = [entry for entry in found if entry.caseless_name == name]
        start = ("", "") if after is None else _parse(after)
        places = (place for place in map(attrgetter(order, "subject_id"), found) if place > start)
        first = heapq.nsmallest(limit + 1, places)
        cursor = _cursor(*first[limit - 1]) if first[limit:] else None
        return RecordPage([subject_id for _, subject_id in first[:limit]], cursor), len(found)

    def namesakes(self, collection: str) -> dict[str, list[str]]:
        """For each subject who has any, those whose name differs only in case or accents."""
        groups = defaultdict(list)
        for entry in self._everybody(collection):
            groups[entry.words.partition("\n")[0]].append(entry.subject_id)
        return {own: group for group in groups.values() if len(group) > 1 for own in group}

    def follow(self) -> None:
        """So that an erased name leaves the memory even if nobody searches again."""
        if self._collections:
            with self._lock, self._database.read() as connection:
                self._catch_up(connection)

    def _everybody(self, collection: str) -> list[_Entry]:
        with self._lock, self._database.read() as connection:
            self._catch_up(connection)
            if not (entries := self._collections.get(collection, {})):
                own = _read(connection, subjects.c.collection == collection)
                if entries := {entry.subject_id: entry for _, entry in own}:
                    self._collections[collection] = entries
            moment = now()
            return [
                one for one in entries.values() if not one.expires_at or one.expires_at > moment
            ]

    def _catch_up(self, connection: sa.Connection) -> None:
        news = changes.since(connection, self._seen if self._collections else None)
        if not news.complete or len(news.subjects) > MOST_CHANGES:
            self._collections.clear()
        elif news.subjects:
            changed = list(_read(connection, subjects.c.id.in_(news.subjects)))
            for entries in self._collections.values():
                for subject_id in news.subjects:
                    entries.pop(subject_id, None)
            for collection, entry in changed:
                if collection in self._collections:
                    self._collections[collection][entry.subject_id] = entry
        self._seen = news.head


def _read(
    connection: sa.Connection, chosen: sa.ColumnElement[bool]
) -> Iterator[tuple[str, _Entry]]:
    rows = connection.execute(_ROWS.where(chosen).execution_options(yield_per=5000))
    for collection, subject_id, name, label, expires_at, created_at in map(tuple, rows):
        texts = [folded(text) for text in (name, label) if text]
        places = [_place(text) for text in texts]
        yield (
            collection,
            _Entry(
                subject_id,
                caseless(name),
                "\n".join(texts),
                expires_at,
                f"{created_at:018}",
                places[0],
                places[-1],
            ),
        )


def _place(text: str) -> str:
    """Each number gets its length in front, so that 9 comes before 10."""
    return re.sub("[0-9]+", lambda digits: f"{len(digits[0]):02}{digits[0]}", text)[:SORTED_LENGTH]


def _cursor(place: str, subject_id: str) -> str:
    return f"{place.encode().hex()}_{subject_id}"


def _parse(cursor: str) -> tuple[str, str]:
    try:
        place, subject_id = cursor.split("_")
        return bytes.fromhex(place).decode(), subject_id
    except ValueError:
        raise bad_cursor() from None
