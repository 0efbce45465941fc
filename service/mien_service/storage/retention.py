"""Which results and arrivals are still kept, and the removal of the others and of erased ids.

A row is hidden from the moment that it is due. It goes later, a batch at a time.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from mien_service.domain.collections import CollectionRecord, Kept
from mien_service.storage import collections, tables
from mien_service.storage.conditions import distinct_values
from mien_service.storage.tables import (
    MICROSECOND,
    Instant,
    arrivals,
    candidates,
    erasures,
    identifications,
    now,
)

BATCH = 250
"""Rows that a transaction removes. They fit into SQLite's reserve."""

_KEYS: dict[Kept, sa.Column[Any]] = {"results": identifications.c.id, "arrivals": arrivals.c.number}
_MENTIONS: list[tuple[sa.Column[str], sa.Update | sa.Delete]] = [
    (arrivals.c.subject_id, arrivals.delete()),
    (identifications.c.subject_id, identifications.update().values(subject_id=None)),
    (identifications.c.nearest_id, identifications.update().values(nearest_id=None)),
    (candidates.c.subject_id, candidates.delete()),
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


def kept_arrivals(connection: sa.Connection, collection: str | None) -> sa.ColumnElement[bool]:
    """The same of arrivals, as times: attendance reads too many rows for a subquery each."""
    moment = now()
    usual = moment - CollectionRecord("").arrival_retention
    cutoffs = {
        name: moment - settings.arrival_retention
        for name, settings in collections.every(connection).items()
    }
    for task in connection.execute(erasures.select().where(erasures.c.kind == "arrivals")):
        cutoffs[task.target] = max(cutoffs.get(task.target, usual), task.until)
    unusual = {
        name: sa.literal(cutoff, Instant)
        for name, cutoff in cutoffs.items()
        if cutoff != usual and collection in (None, name)
    }
    otherwise = sa.literal(usual, Instant)
    cutoff = (
        sa.case(unusual, value=arrivals.c.collection, else_=otherwise) if unusual else otherwise
    )
    # Adding 0 leaves the index's range to the list's own times, which are narrower.
    return arrivals.c.created_at + sa.literal_column("0") > cutoff


def overdue(connection: sa.Connection, kept: Kept) -> list[str]:
    """The collections that hold rows past their retention."""
    table, known = _KEYS[kept].table, collections.every(connection)
    oldest = sa.select(sa.func.min(table.c.created_at))
    return [
        name
        for name in distinct_values(connection, table.c.collection)
        if connection.execute(oldest.where(table.c.collection == name)).scalar_one()
        <= now() - (known.get(name) or CollectionRecord(name)).retention_of(kept)
    ]


def remove_older(connection: sa.Connection, kept: Kept, collection: str, until: datetime) -> bool:
    """One batch. True if there may be more."""
    key, table = _KEYS[kept], _KEYS[kept].table
    due = (table.c.collection == collection) & (table.c.created_at <= until)
    found = connection.scalars(sa.select(key).where(due).limit(BATCH)).all()
    connection.execute(table.delete().where(key.in_(found)))
    return len(found) == BATCH


def remove_mentions(connection: sa.Connection, subject_ids: Collection[str]) -> bool:
    """One batch, arrivals first. True if there may be more."""
    left = BATCH
    for column, removal in _MENTIONS:
        key = column.table.primary_key.columns
        own = sa.select(*(part.label(f"old_{part.name}") for part in key))
        rows = connection.execute(own.where(column.in_(subject_ids)).limit(left))
        if found := [row._asdict() for row in rows]:
            same = (part == sa.bindparam(f"old_{part.name}") for part in key)
            connection.execute(removal.where(*same), found)
        left -= len(found)
    return not left


def remove_every_stale_mention(connection: sa.Connection) -> None:
    for column, removal in _MENTIONS:
        enrolled = sa.exists().where(tables.subjects.c.id == column)
        connection.execute(removal.where(column.is_not(None), ~enrolled))
