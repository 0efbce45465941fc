"""What each version made of each photo."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from mien_service.schemas.admin import Progress
from mien_service.storage import faces as stored_faces
from mien_service.storage.tables import faces, subjects, templates

_OF_VERSION = templates.c.version == sa.bindparam("version")
_OF_SUBJECTS = templates.c.subject_id.in_(sa.bindparam("ids"))
_TEMPLATES = sa.select(*templates.c["subject_id", "template"]).where(_OF_VERSION, _OF_SUBJECTS)
_KEYS = (
    sa.select(subjects.c.collection, *templates.c["subject_id", "vector"])
    .join_from(templates, subjects, subjects.c.id == templates.c.subject_id)
    .where(_OF_VERSION, templates.c.vector.is_not(None), ~subjects.c.disabled)
    .order_by(templates.c.subject_id)
)


@dataclass(frozen=True)
class Description:
    template: bytes
    key: bytes
    """What the shortlist knows of the photo."""


Outcome = tuple[str, str, Description | None]
"""A subject's id, a face's id, and None if the version could not read the face."""


def add(connection: sa.Connection, version: str, outcomes: Sequence[Outcome]) -> None:
    rows = [
        {
            "version": version,
            "subject_id": subject_id,
            "face_id": face_id,
            "usable": description is not None,
            "vector": description and description.key,
            "template": description and description.template,
        }
        for subject_id, face_id, description in outcomes
    ]
    if rows:
        connection.execute(templates.insert(), rows)


def of_subjects(
    connection: sa.Connection, version: str, ids: Collection[str]
) -> dict[str, list[bytes]]:
    """Sorted, so that a subject's templates always come in the same order."""
    found: dict[str, list[bytes]] = defaultdict(list)
    rows = connection.execute(_TEMPLATES, {"version": version, "ids": list(ids)}).all()
    for subject_id, template in rows:
        if template is not None:
            found[subject_id].append(template)
    return {subject_id: sorted(own) for subject_id, own in found.items()}


def of_subject(connection: sa.Connection, version: str, subject_id: str) -> list[bytes]:
    return of_subjects(connection, version, [subject_id]).get(subject_id, [])


def of_face(connection: sa.Connection, version: str, face_id: str) -> list[bytes]:
    own = sa.select(templates.c.template).where(_OF_VERSION, templates.c.face_id == face_id)
    return [template for template in connection.scalars(own, {"version": version}) if template]


def keys(
    connection: sa.Connection, version: str, ids: Collection[str] | None = None
) -> Iterator[tuple[str, str, bytes]]:
    """Collection, subject and key for each photo of those who may be named, by subject."""
    if ids is None:
        rows = connection.execute(_KEYS.execution_options(yield_per=5000), {"version": version})
    else:
        some = _KEYS.where(_OF_SUBJECTS)
        rows = connection.execute(some, {"version": version, "ids": list(ids)})
    return iter(rows)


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


def progress(connection: sa.Connection, version: str) -> Progress:
    counts = sa.select(templates.c.usable, sa.func.count()).where(_OF_VERSION)
    found = dict(connection.execute(counts.group_by("usable"), {"version": version}).all())
    total = stored_faces.count(connection)
    return Progress(total=total, derived=found.get(True, 0), failed=found.get(False, 0))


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
