"""Enrolled people."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, fields
from datetime import datetime
from itertools import accumulate
from typing import Any

import sqlalchemy as sa

from mien_service.domain.paging import RecordPage
from mien_service.domain.subjects import Restriction, SubjectRecord, shared_groups
from mien_service.storage import changes, collections, tables, traces
from mien_service.storage.conditions import matching, unindexed
from mien_service.storage.paging import read_page
from mien_service.storage.tables import faces, new_id, now, subjects

NAMING = (subjects.c.name.label("subject"), subjects.c.id.label("subject_id"), subjects.c.label)
RESTRICTION = [subjects.c[field.name] for field in fields(Restriction)]

BATCH = 64
"""The most subjects and photos that a transaction erases. They fit into SQLite's reserve."""

_PHOTOS = sa.select(sa.func.count()).where(faces.c.subject_id == subjects.c.id).scalar_subquery()
_ZONE = sa.select(tables.collections.c.time_zone).where(
    tables.collections.c.name == subjects.c.collection
)
_SUBJECTS = sa.select(
    *NAMING,
    *RESTRICTION,
    *subjects.c["collection", "consent", "created_at", "groups", "imported"],
    _ZONE.scalar_subquery().label("time_zone"),
    _PHOTOS.label("photos"),
)


def name_columns(name: str) -> dict[str, Any]:
    """Names stay out of indexes, and may be encrypted, so their hashes find them."""
    return {"name_hash": name, "name": name}


def called(name: str | None) -> list[sa.ColumnElement[bool]]:
    return matching(subjects, name_hash=name)


def unexpired(table: sa.FromClause = subjects) -> sa.ColumnElement[bool]:
    """An expired subject counts as erased, even while no write can erase them."""
    return table.c.expires_at.is_(None) | (table.c.expires_at > now())


def _first(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> SubjectRecord | None:
    row = connection.execute(_SUBJECTS.where(unexpired(), *conditions)).first()
    return None if row is None else SubjectRecord(**row._asdict())


def by_id(
    connection: sa.Connection, subject_id: str, collection: str | None
) -> SubjectRecord | None:
    return _first(connection, *matching(subjects, id=subject_id, collection=collection))


def by_name(connection: sa.Connection, name: str, collection: str) -> SubjectRecord | None:
    return _first(connection, *called(name), subjects.c.collection == collection)


def by_ids(connection: sa.Connection, ids: Sequence[str]) -> list[SubjectRecord]:
    """Those who are still there, in the order given."""
    rows = connection.execute(_SUBJECTS.where(subjects.c.id.in_(ids), unexpired()))
    found = {row.subject_id: SubjectRecord(**row._asdict()) for row in rows}
    return [found[subject_id] for subject_id in ids if subject_id in found]


def collections_with(connection: sa.Connection, name: str) -> list[str]:
    named = sa.select(subjects.c.collection).where(*called(name), unexpired())
    return list(connection.scalars(named.order_by(subjects.c.collection)))


def page(
    connection: sa.Connection,
    collection: str,
    after: str | None,
    limit: int,
    *,
    newest_first: bool = False,
) -> RecordPage[SubjectRecord]:
    rows = _SUBJECTS.where(subjects.c.collection == collection, unexpired())
    order = list(subjects.c["created_at", "id"])
    return read_page(
        connection, SubjectRecord, rows, order, after, limit, newest_first=newest_first
    )


def count(connection: sa.Connection, collection: str) -> int:
    """From two indexes, without reading every row."""
    expired = (subjects.c.expires_at <= now(), unindexed(subjects.c.collection) == collection)
    unerased = connection.execute(sa.select(sa.func.count()).where(*expired)).scalar_one()
    return collections.size(connection, collection) - unerased


def ids_of(
    connection: sa.Connection, collection: str | None, name: str | None, subject_id: str | None
) -> list[str] | None:
    """Whom a list's filters choose, or None if they name nobody.

    Finding them beforehand lets the list's index by subject give its rows in their order.
    """
    if name is None and subject_id is None:
        return None
    chosen = (*matching(subjects, id=subject_id, collection=collection), *called(name))
    return list(connection.scalars(sa.select(subjects.c.id).where(unexpired(), *chosen)))


def present(connection: sa.Connection, ids: Collection[str]) -> set[str]:
    return set(connection.scalars(sa.select(subjects.c.id).where(subjects.c.id.in_(ids))))


def anybody(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(subjects.c.id).limit(1)) is not None


def last_enrolment(connection: sa.Connection, collection: str) -> datetime | None:
    latest = sa.select(sa.func.max(subjects.c.created_at))
    found: datetime | None = connection.scalar(latest.where(subjects.c.collection == collection))
    return found


def batch_of_members(connection: sa.Connection, collection: str, until: datetime) -> list[str]:
    return _batch(connection, subjects.c.collection == collection, subjects.c.created_at <= until)


def batch_of_expired(connection: sa.Connection) -> list[str]:
    return _batch(connection, subjects.c.expires_at <= now())


def _batch(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[str]:
    rows = connection.execute(sa.select(subjects.c.id, _PHOTOS).where(*conditions).limit(BATCH))
    photos = dict(rows.all())
    totals = zip(photos, accumulate(photos.values()), strict=True)
    return [subject_id for subject_id, total in totals if total <= BATCH] or list(photos)[:1]


def restrictions(connection: sa.Connection) -> dict[str, Restriction]:
    timed = (column.is_not(None) for column in RESTRICTION if column is not subjects.c.disabled)
    rows = sa.select(subjects.c.id, *RESTRICTION).where(sa.or_(subjects.c.disabled, *timed))
    return {subject_id: Restriction(*own) for subject_id, *own in connection.execute(rows)}


def restrict(connection: sa.Connection, wanted: dict[str, Restriction]) -> None:
    """Each subject ends with the stricter of their own restriction and the one given."""
    own = restrictions(connection)
    rows = [
        {"subject_id": subject_id, **asdict(given | own.get(subject_id, given))}
        for subject_id, given in wanted.items()
        if given != own.get(subject_id)
    ]
    if rows:
        connection.execute(
            subjects.update().where(subjects.c.id == sa.bindparam("subject_id")), rows
        )


def groups(connection: sa.Connection) -> dict[str, list[str]]:
    """Everybody's, by their id."""
    return dict(connection.execute(sa.select(*subjects.c["id", "groups"])).all())


def limit_groups(connection: sa.Connection, allowed: Mapping[str, list[str]]) -> None:
    """Each subject who is named stays only in those of their groups that are given."""
    for subject_id, own in groups(connection).items():
        if (kept := shared_groups(own, allowed.get(subject_id, own))) != own:
            change(connection, subject_id, groups=kept)


def add(connection: sa.Connection, name: str, collection: str, **details: Any) -> str:
    collections.ensure(connection, collection)
    row = {"id": new_id(), "collection": collection, "groups": [], **name_columns(name), **details}
    connection.execute(subjects.insert(), row)
    changes.note_subjects(connection, [row["id"]])
    return str(row["id"])


def differences(subject: SubjectRecord, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values, by column, that would change something."""
    before = vars(subject) | {"name": subject.subject}
    return {column: value for column, value in values.items() if value != before[column]}


def change(connection: sa.Connection, subject_id: str, **values: Any) -> None:
    if "name" in values:
        traces.note_name(connection, subject_id)
        values |= name_columns(values["name"])
    if values:
        own = subjects.update().where(subjects.c.id == subject_id)
        connection.execute(own, {"id": subject_id, **values})
        changes.note_subjects(connection, [subject_id])
