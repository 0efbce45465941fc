"""The change log, from which every process keeps its memory current.

An entry names a subject whose rows changed, in one version or in all. An entry that names nobody
says that keys, collections or versions changed.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from mien_service.storage import encryption
from mien_service.storage.tables import changes

KEPT = 100_000

_HEAD = sa.select(sa.func.max(changes.c.number))
_FROM = changes.select().where(changes.c.number >= sa.bindparam("seen")).order_by(changes.c.number)


@dataclass(frozen=True)
class Delta:
    head: int
    complete: bool
    """False if the log no longer reaches back far enough: read everything again."""
    settings_changed: bool
    subjects: set[str]


def head(connection: sa.Connection) -> int:
    return int(connection.execute(_HEAD).scalar_one())


def since(connection: sa.Connection, seen: int | None, version: str | None = None) -> Delta:
    rows = [] if seen is None else connection.execute(_FROM, {"seen": seen}).all()
    if not rows or rows[0].number != seen:
        encryption.require_key(connection)  # A change of key also starts the log afresh.
        return Delta(head(connection), False, True, set())
    named = {row.subject_id for row in rows[1:] if row.version in (None, version)}
    return Delta(rows[-1].number, True, None in named, named - {None})


def note_subjects(
    connection: sa.Connection, subject_ids: Iterable[str | None], version: str | None = None
) -> None:
    rows = [
        {"number": number, "subject_id": subject_id, "version": version}
        for number, subject_id in enumerate(subject_ids, head(connection) + 1)
    ]
    if rows:
        connection.execute(changes.insert(), rows)


def note_settings(connection: sa.Connection) -> None:
    note_subjects(connection, [None])


def trim(connection: sa.Connection, keep: int = KEPT) -> None:
    connection.execute(changes.delete().where(changes.c.number <= head(connection) - keep))


def note_everything(connection: sa.Connection) -> None:
    note_settings(connection)
    trim(connection, keep=1)
