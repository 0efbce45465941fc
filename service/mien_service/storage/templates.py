"""What each version made of each photo."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from mien_service.domain.versions import Derivation
from mien_service.storage import faces as stored_faces
from mien_service.storage.tables import faces, subjects, templates

_OF_VERSION = templates.c.version == sa.bindparam("version")
_WITH_NAMES = (
    sa.select(subjects.c.id, subjects.c.name, subjects.c.label, templates.c.template)
    .join_from(templates, subjects, subjects.c.id == templates.c.subject_id)
    .where(_OF_VERSION, templates.c.subject_id.in_(sa.bindparam("ids")))
)
_KEYS = sa.select(*templates.c["subject_id", "vector"]).where(templates.c.usable)
_SUBJECTS = sa.select(*subjects.c["collection", "id", "expires_at"])


@dataclass(frozen=True)
class StoredTemplate:
    template: bytes
    key: bytes


class Indexed(NamedTuple):
    collection: str
    subject_id: str
    expires_at: datetime | None
    keys: list[bytes]


Derived = tuple[str, str, StoredTemplate | None]
"""A subject's id, a face's id, and None if the version could not read the face."""


def add(connection: sa.Connection, version: str, derived: Sequence[Derived]) -> None:
    rows = [
        {
            "version": version,
            "subject_id": subject_id,
            "face_id": face_id,
            "usable": made is not None,
            "vector": made and made.key,
            "template": made and made.template,
        }
        for subject_id, face_id, made in derived
    ]
    if rows:
        connection.execute(templates.insert(), rows)


def with_names(
    connection: sa.Connection, version: str, ids: Collection[str]
) -> dict[tuple[str, str, str | None], list[bytes]]:
    """By id, name and label."""
    found: dict[tuple[str, str, str | None], list[bytes]] = defaultdict(list)
    rows = connection.execute(_WITH_NAMES, {"version": version, "ids": list(ids)}).all()
    for subject_id, name, label, template in rows:
        if template is not None:
            found[subject_id, name, label].append(template)
    return found


def of_subject(connection: sa.Connection, version: str, subject_id: str) -> list[bytes]:
    """Oldest first."""
    own = sa.select(templates.c.template).join_from(templates, faces)
    own = own.where(_OF_VERSION, templates.c.subject_id == subject_id, templates.c.usable)
    oldest_first = own.order_by(*faces.c["created_at", "id"])
    return list(connection.scalars(oldest_first, {"version": version}))


def of_face(connection: sa.Connection, version: str, face_id: str) -> list[bytes]:
    own = sa.select(templates.c.template).where(_OF_VERSION, templates.c.face_id == face_id)
    return [template for template in connection.scalars(own, {"version": version}) if template]


def indexed(
    connection: sa.Connection, version: str, ids: Collection[str] | None = None
) -> Iterator[Indexed]:
    """Those who have a template: among these, or among everybody."""
    if ids is None:
        # No index can serve this. Reading in stored order is five times as fast from a cold disk.
        people, photos = _SUBJECTS, _KEYS.where(templates.c.version + "" == version)
    else:
        people = _SUBJECTS.where(subjects.c.id.in_(ids))
        photos = _KEYS.where(templates.c.version == version, templates.c.subject_id.in_(ids))
    found: dict[str, list[bytes]] = defaultdict(list)
    for subject_id, key in connection.execute(photos.execution_options(yield_per=5000)):
        found[subject_id].append(key)
    for collection, subject_id, expires_at in connection.execute(
        people.execution_options(yield_per=5000)
    ):
        if keys := found.pop(subject_id, None):
            yield Indexed(collection, subject_id, expires_at, keys)


def underived(connection: sa.Connection, version: str, after: str, limit: int) -> list[str]:
    """The next faces, in order of id, that the version has not tried."""
    rows = sa.select(faces.c.id).where(faces.c.id > after, ~_tried(version))
    return list(connection.scalars(rows.order_by(faces.c.id).limit(limit)))


def owners_of_underived(
    connection: sa.Connection, version: str, face_ids: Collection[str]
) -> dict[str, str]:
    rows = sa.select(*faces.c["id", "subject_id"]).where(faces.c.id.in_(face_ids), ~_tried(version))
    return {row.id: row.subject_id for row in connection.execute(rows)}


def _tried(version: str) -> sa.Exists:
    return sa.exists().where(templates.c.face_id == faces.c.id, templates.c.version == version)


def progress(connection: sa.Connection, version: str) -> Derivation:
    counts = sa.select(templates.c.usable, sa.func.count()).where(_OF_VERSION)
    found = dict(connection.execute(counts.group_by("usable"), {"version": version}).all())
    total = stored_faces.count(connection)
    return Derivation(total=total, derived=found.get(True, 0), failed=found.get(False, 0))


def lost(connection: sa.Connection, version: str) -> list[dict[str, str]]:
    """The subjects of whose photos the version tried all and could read none."""
    failures = (
        sa.select(templates.c.subject_id, sa.func.count().label("photos"))
        .where(templates.c.version == version, templates.c.usable == sa.false())
        .group_by(templates.c.subject_id)
        .subquery()
    )
    photos = sa.select(sa.func.count()).where(faces.c.subject_id == subjects.c.id)
    rows = (
        sa.select(subjects.c.name.label("subject"), failures.c.subject_id, subjects.c.collection)
        .join_from(failures, subjects, subjects.c.id == failures.c.subject_id)
        .where(failures.c.photos == photos.scalar_subquery())
    )
    return [row._asdict() for row in connection.execute(rows)]


def remove_some(connection: sa.Connection, version: str, limit: int) -> int:
    own = templates.c.version == version
    doomed = connection.scalars(sa.select(templates.c.face_id).where(own).limit(limit)).all()
    connection.execute(templates.delete().where(own, templates.c.face_id.in_(doomed)))
    return len(doomed)
