"""Enrolled photos, kept as crops."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from mien_service.domain.subjects import FaceRecord
from mien_service.storage import changes
from mien_service.storage.conditions import matching
from mien_service.storage.subjects import called, unexpired
from mien_service.storage.tables import faces, new_id, subjects, templates


@dataclass(frozen=True)
class Crop:
    jpeg: bytes
    nose: tuple[float, float]
    """Says which face is meant, should the margin hold another."""


def chosen(
    collection: str | None = None,
    *,
    subject: str | None = None,
    subject_id: str | None = None,
    ids: Collection[str] | None = None,
) -> sa.Select[Any]:
    """The faces that pass every filter given."""
    rows = sa.select(
        faces.c.id.label("face_id"),
        subjects.c.name.label("subject"),
        *faces.c["subject_id", "created_at"],
    ).join_from(faces, subjects, (subjects.c.id == faces.c.subject_id) & unexpired())
    rows = rows.where(*matching(subjects, collection=collection, id=subject_id), *called(subject))
    return rows if ids is None else rows.where(faces.c.id.in_(ids))


def read(
    connection: sa.Connection, choice: sa.Select[Any], offset: int = 0, limit: int | None = None
) -> list[FaceRecord]:
    rows = choice.order_by(*faces.c["created_at", "id"]).offset(offset).limit(limit)
    return [FaceRecord(**row._asdict()) for row in connection.execute(rows)]


def count(connection: sa.Connection, choice: sa.Select[Any] | None = None) -> int:
    source = faces if choice is None else choice.subquery()
    return connection.execute(sa.select(sa.func.count()).select_from(source)).scalar_one()


def crop(connection: sa.Connection, face_id: str) -> Crop | None:
    stored = sa.select(*faces.c["crop", "nose_x", "nose_y"]).where(faces.c.id == face_id)
    row = connection.execute(stored).first()
    return None if row is None or row.crop is None else Crop(row.crop, (row.nose_x, row.nose_y))


def by_digest(connection: sa.Connection, subject_id: str) -> dict[str, str]:
    """A subject's face ids, by the SHA-256 of the file that each came from."""
    stored = sa.select(*faces.c["sha256", "id"]).where(faces.c.subject_id == subject_id)
    return {row.sha256: row.id for row in connection.execute(stored)}


def add(connection: sa.Connection, subject_id: str, sha256: str, crop: Crop) -> str:
    face_id = new_id()
    picture = {"crop": crop.jpeg, "nose_x": crop.nose[0], "nose_y": crop.nose[1]}
    row = {"id": face_id, "subject_id": subject_id, "sha256": sha256, **picture}
    connection.execute(faces.insert(), row)
    return face_id


def move(connection: sa.Connection, source: str, target: str) -> dict[str, str]:
    """Give one subject's photos to another. Returns the duplicates that stay, with their twins."""
    own, taken = by_digest(connection, source), by_digest(connection, target)
    moving = [face for sha256, face in own.items() if sha256 not in taken]
    for column in (faces.c.id, templates.c.face_id):
        connection.execute(column.table.update().where(column.in_(moving)), {"subject_id": target})
    changes.note_subjects(connection, [source, target])
    return {face: taken[sha256] for sha256, face in own.items() if sha256 in taken}
