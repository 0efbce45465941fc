"""Keyed hashes of former names and erased photos, by which an import knows what not to bring back.

A trace leads to the subject who now stands for the name, or to nobody if they were erased.
"""

import hashlib
import secrets
from collections.abc import Collection, Iterable
from datetime import timedelta

import sqlalchemy as sa

from mien_service.domain.spelling import loose
from mien_service.storage.tables import faces, new_id, now, subjects
from mien_service.storage.tables.history import traces

ERASED_FOR = timedelta(days=365)
"""How long an erased subject or photo leaves a trace."""
BATCH = 500


def of_name(name: str) -> str:
    return f"name:{loose(name)}"


def of_photo(sha256: str) -> str:
    """A photo of somebody who was erased."""
    return f"photo:{sha256}"


def of_erased_photo(subject_id: str, sha256: str) -> str:
    """A photo that was erased from a subject who stays."""
    return f"photo:{subject_id}{sha256}"


def look_up(
    connection: sa.Connection, collection: str, texts: Iterable[str]
) -> dict[str, str | None]:
    """Where the newest trace of each text leads. A text without one is left out."""
    current = traces.c.until.is_(None) | (traces.c.until > now())
    own = sa.select(*traces.c["secret", "digests", "subject_id"])
    own = own.where(traces.c.collection == collection, current).order_by(traces.c.created_at)
    rows = connection.execute(own).all()
    wanted = {row.secret for row in rows}
    hashed = {_digest(secret, text): text for text in texts for secret in wanted}
    return {hashed[one]: row.subject_id for row in rows for one in row.digests if one in hashed}


def note_name(connection: sa.Connection, subject_id: str) -> None:
    """Before a subject is renamed, or merged into another."""
    own = sa.select(*subjects.c["collection", "name"]).where(subjects.c.id == subject_id)
    collection, name = connection.execute(own).one()
    _add(connection, collection, [of_name(name)], subject_id=subject_id)


def move(connection: sa.Connection, source: str, target: str) -> None:
    connection.execute(traces.update().where(traces.c.subject_id == source), {"subject_id": target})


def note_erased_subjects(connection: sa.Connection, ids: Collection[str]) -> None:
    """Before they are erased. Their earlier traces no longer say whose they were."""
    erased = {"subject_id": None, "until": now() + ERASED_FOR}
    connection.execute(traces.update().where(traces.c.subject_id.in_(ids)), erased)
    chosen = sa.select(*subjects.c["id", "collection", "name"]).where(subjects.c.id.in_(ids))
    for subject_id, collection, name in connection.execute(chosen).all():
        photos = connection.scalars(
            sa.select(faces.c.sha256).where(faces.c.subject_id == subject_id)
        )
        _add(connection, collection, [of_name(name), *map(of_photo, photos)], **erased)


def note_erased_faces(connection: sa.Connection, ids: Collection[str]) -> None:
    """Before they are erased."""
    chosen = sa.select(subjects.c.collection, *faces.c["subject_id", "sha256"])
    chosen = chosen.join_from(faces, subjects).where(faces.c.id.in_(ids))
    for collection, subject_id, sha256 in connection.execute(chosen).all():
        texts = [of_erased_photo(subject_id, sha256)]
        _add(connection, collection, texts, subject_id=subject_id, until=now() + ERASED_FOR)


def remove_collection(connection: sa.Connection, collection: str) -> None:
    connection.execute(traces.delete().where(traces.c.collection == collection))


def remove_orphans(connection: sa.Connection) -> None:
    """Those of subjects whom a restore has discarded."""
    enrolled = sa.exists().where(subjects.c.id == traces.c.subject_id)
    connection.execute(traces.delete().where(traces.c.subject_id.is_not(None), ~enrolled))


def overdue(connection: sa.Connection) -> list[str]:
    """A batch of those whose time is over."""
    return list(
        connection.scalars(sa.select(traces.c.id).where(traces.c.until <= now()).limit(BATCH))
    )


def remove(connection: sa.Connection, ids: Collection[str]) -> None:
    connection.execute(traces.delete().where(traces.c.id.in_(ids)))


def _add(connection: sa.Connection, collection: str, texts: list[str], **values: object) -> None:
    """A collection's traces share a secret, so that a look-up hashes each text once.

    Each holds its own copy, so that it still works in the database that a backup takes it to.
    """
    shared = sa.select(traces.c.secret).where(traces.c.collection == collection).limit(1)
    secret = connection.scalar(shared) or secrets.token_bytes(32)
    hashes = {"secret": secret, "digests": [_digest(secret, text) for text in texts]}
    connection.execute(
        traces.insert(), {"id": new_id(), "collection": collection} | hashes | values
    )


def _digest(secret: bytes, text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8, key=secret).hexdigest()
