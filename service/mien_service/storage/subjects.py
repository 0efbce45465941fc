"""Enrolled people."""

import zlib
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from mien_service.schemas.fields import Page
from mien_service.schemas.subjects import Subject, SubjectQuery
from mien_service.storage import changes, collections
from mien_service.storage.paging import matching, read_page
from mien_service.storage.tables import faces, new_id, now, subjects

NAMING = (subjects.c.name.label("subject"), subjects.c.id.label("subject_id"), subjects.c.label)

_SUBJECTS = sa.select(
    *NAMING,
    *subjects.c["collection", "consent", "expires_at", "disabled", "created_at"],
    sa.select(sa.func.count())
    .where(faces.c.subject_id == subjects.c.id)
    .scalar_subquery()
    .label("photos"),
)


def name_columns(name: str) -> dict[str, Any]:
    """Names stay out of indexes, so a short hash finds them."""
    return {"name_hash": zlib.crc32(name.encode()), "name": name}


def called(name: str | None) -> list[sa.ColumnElement[bool]]:
    return [] if name is None else matching(subjects, **name_columns(name))


def _first(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> Subject | None:
    row = connection.execute(_SUBJECTS.where(*conditions)).first()
    return None if row is None else Subject.model_validate(row._asdict())


def by_id(connection: sa.Connection, subject_id: str, collection: str | None) -> Subject | None:
    return _first(connection, *matching(subjects, id=subject_id, collection=collection))


def by_name(connection: sa.Connection, name: str, collection: str) -> Subject | None:
    return _first(connection, *called(name), subjects.c.collection == collection)


def page(connection: sa.Connection, collection: str, query: SubjectQuery) -> Page[Subject]:
    rows = _SUBJECTS.where(subjects.c.collection == collection, *called(query.subject))
    if query.search is not None:
        texts = subjects.c["name", "label"]
        rows = rows.where(sa.or_(*(t.icontains(query.search, autoescape=True) for t in texts)))
    return read_page(connection, Subject, rows, list(subjects.c["created_at", "id"]), query)


def present(connection: sa.Connection, ids: Collection[str]) -> set[str]:
    return set(connection.scalars(sa.select(subjects.c.id).where(subjects.c.id.in_(ids))))


def anybody(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(subjects.c.id).limit(1)) is not None


def some_of(connection: sa.Connection, collection: str, limit: int) -> list[str]:
    members = sa.select(subjects.c.id).where(subjects.c.collection == collection)
    return list(connection.scalars(members.limit(limit)))


def expired(connection: sa.Connection, limit: int) -> list[str]:
    overdue = sa.select(subjects.c.id).where(subjects.c.expires_at <= now())
    return list(connection.scalars(overdue.limit(limit)))


def add(connection: sa.Connection, name: str, collection: str, **details: Any) -> str:
    collections.ensure(connection, collection)
    row = {"id": new_id(), "collection": collection, **name_columns(name), **details}
    connection.execute(subjects.insert(), row)
    return str(row["id"])


def change(connection: sa.Connection, subject_id: str, **values: Any) -> None:
    if "name" in values:
        values |= name_columns(values["name"])
    if values:
        connection.execute(subjects.update().where(subjects.c.id == subject_id), values)
        changes.note_subjects(connection, [subject_id])
