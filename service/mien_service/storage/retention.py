"""Which results are still kept, and the removal of the others and of erased subjects' ids.

A result is hidden from the moment that it is due. Its rows go later, a batch at a time.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa

from mien_service.domain.collections import CollectionRecord
from mien_service.storage import collections, tables
from mien_service.storage.tables import (
    MICROSECOND,
    Instant,
    candidates,
    erasures,
    identifications,
    now,
)

BATCH = 250
"""Rows that a transaction removes. They fit into SQLite's reserve."""

_MENTIONS: list[tuple[sa.Table, sa.Update | sa.Delete]] = [
    (identifications, identifications.update().values(subject_id=None)),
    (candidates, candidates.delete()),
]


def retained() -> sa.ColumnElement[bool]:
    """Whether a result is younger than its collection's retention, and not being erased."""
    own = tables.collections.c.name == identifications.c.collection
    setting = sa.select(tables.collections.c.keep_results_hours).where(own).scalar_subquery()
    hours = sa.func.coalesce(setting, CollectionRecord.keep_results_hours)
    made_at = identifications.c.created_at
    age = sa.type_coerce(sa.literal(now(), Instant) - made_at, sa.BigInteger)
    being_erased = sa.exists().where(
        erasures.c.kind == "results",
        erasures.c.target == identifications.c.collection,
        erasures.c.until >= made_at,
    )
    return (age < hours * float(timedelta(hours=1) // MICROSECOND)) & ~being_erased


def overdue(connection: sa.Connection) -> list[str]:
    """The collections that hold results past their retention."""
    column = identifications.c.collection
    # A loose index scan: SELECT DISTINCT would read every result.
    names = sa.select(sa.func.min(column).label("name")).cte(recursive=True)
    following = sa.select(sa.func.min(column)).where(column > names.c.name).scalar_subquery()
    names = names.union_all(sa.select(following).where(names.c.name.is_not(None)))
    oldest = sa.select(sa.func.min(identifications.c.created_at)).where(column == names.c.name)
    rows = sa.select(names.c.name, oldest.scalar_subquery()).where(names.c.name.is_not(None))
    known = collections.every(connection)
    return [
        name
        for name, made_at in connection.execute(rows)
        if made_at <= now() - (known.get(name) or CollectionRecord(name)).retention
    ]


def remove_results(connection: sa.Connection, collection: str, until: datetime) -> bool:
    """One batch. True if there may be more."""
    due = (identifications.c.collection == collection) & (identifications.c.created_at <= until)
    ids = connection.scalars(sa.select(identifications.c.id).where(due).limit(BATCH)).all()
    connection.execute(identifications.delete().where(identifications.c.id.in_(ids)))
    return len(ids) == BATCH


def remove_mentions(connection: sa.Connection, subject_ids: Collection[str]) -> bool:
    """One batch. True if there may be more."""
    more = False
    for table, removal in _MENTIONS:
        key = table.primary_key.columns
        own = sa.select(*(part.label(f"old_{part.name}") for part in key))
        rows = connection.execute(own.where(table.c.subject_id.in_(subject_ids)).limit(BATCH))
        if found := [row._asdict() for row in rows]:
            same = (part == sa.bindparam(f"old_{part.name}") for part in key)
            connection.execute(removal.where(*same), found)
        more |= len(found) == BATCH
    return more


def remove_every_stale_mention(connection: sa.Connection) -> None:
    for table, removal in _MENTIONS:
        enrolled = sa.exists().where(tables.subjects.c.id == table.c.subject_id)
        connection.execute(removal.where(table.c.subject_id.is_not(None), ~enrolled))
