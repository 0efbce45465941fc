"""Erasure, merging and revocation, and the ids they leave so that a restore cannot undo them.

The tombstone of a merged subject, or of a duplicate photo of theirs, names what took its place.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TypeVar

import sqlalchemy as sa

from mien_service.domain.subjects import Restriction
from mien_service.storage import (
    arrivals,
    changes,
    doors,
    erasures,
    faces,
    outbox,
    retention,
    subjects,
    tables,
    traces,
)
from mien_service.storage.tables import now, tombstones

_Value = TypeVar("_Value")

_PARAMETERS = 5000
"""The most ids in one statement."""
_ERASED = sa.select(tombstones.c.id).where(tombstones.c.merged_into.is_(None))
_MERGED = sa.select(*tombstones.c["id", "merged_into"]).where(tombstones.c.merged_into.is_not(None))


def erase_subjects(connection: sa.Connection, ids: Collection[str]) -> None:
    """Their photos and templates go with them, by foreign key."""
    photos = sa.select(tables.faces.c.id).where(tables.faces.c.subject_id.in_(ids))
    _record(connection, dict.fromkeys([*ids, *connection.scalars(photos)]))
    _remove_subjects(connection, ids)


def merge_subjects(connection: sa.Connection, source: str, target: str) -> None:
    traces.note_name(connection, source)
    traces.move(connection, source, target)
    duplicates = faces.move(connection, source, target)
    arrivals.move(connection, source, target)
    outbox.move(connection, source, target)
    _record(connection, {source: target, **duplicates})
    _remove_subjects(connection, [source])


def erase_faces(connection: sa.Connection, ids: Collection[str]) -> None:
    chosen = tables.faces.c.id.in_(ids)
    owners = set(connection.scalars(sa.select(tables.faces.c.subject_id).where(chosen)))
    _record(connection, dict.fromkeys(ids))
    traces.note_erased_faces(connection, ids)
    connection.execute(tables.faces.delete().where(chosen))
    changes.note_subjects(connection, owners)
    erasures.note_deleted_bytes(connection)


def revoke_key(connection: sa.Connection, key_id: str) -> None:
    _record(connection, {key_id: None})
    _revoke(connection, [key_id])
    changes.note_settings(connection)


def remove_target(connection: sa.Connection, target_id: str) -> None:
    """Its deliveries go with it, by foreign key."""
    targets = tables.events.targets
    _record(connection, {target_id: None})
    connection.execute(targets.delete().where(targets.c.id == target_id))
    erasures.note_deleted_bytes(connection)


def remove_doors(connection: sa.Connection, ids: Collection[str]) -> None:
    _record(connection, dict.fromkeys(ids))
    doors.remove(connection, ids)


def adopt(connection: sa.Connection, rows: list[dict[str, object]]) -> None:
    """Add a backup's tombstones. Where an id has two, an erasure outranks a merge."""
    same = tombstones.c.id.in_([row["id"] for row in rows])
    known = set(connection.scalars(sa.select(tombstones.c.id).where(same)))
    if new := [row for row in rows if row["id"] not in known]:
        connection.execute(tombstones.insert(), new)
    erased = [row["id"] for row in rows if row["id"] in known and row["merged_into"] is None]
    connection.execute(
        tombstones.update().where(tombstones.c.id.in_(erased)), {"merged_into": None}
    )


def reapply(
    connection: sa.Connection,
    restrictions: Mapping[str, Restriction],
    groups: Mapping[str, list[str]],
) -> None:
    """After a restore, redo the merges, erasures, revocations and restrictions since the backup.

    `restrictions` and `groups` are the subjects' from before the restore.
    A merged subject stays as they were if the backup does not hold the one who took their photos.
    """
    merges: dict[str, str] = dict(connection.execute(_MERGED).all())
    heirs = {}
    for source in merges:
        successors = list(_successors(merges, source))
        if connection.scalar(_ERASED.where(tombstones.c.id == successors[-1])):
            _record(connection, {source: None})
        elif present := subjects.present(connection, [source, *successors]):
            *others, last = (each for each in (source, *successors) if each in present)
            if source in others and source != last:
                faces.move(connection, source, last)
                arrivals.move(connection, source, last)
                _remove_subjects(connection, [source])
            heirs[last] = successors[-1]
    for table in (tables.faces, tables.subjects, tables.events.targets, tables.doors):
        connection.execute(table.delete().where(table.c.id.in_(_ERASED)))
    _revoke(connection, _ERASED)
    subjects.restrict(connection, _inherited(restrictions, heirs))
    subjects.limit_groups(connection, _inherited(groups, heirs))
    traces.remove_orphans(connection)
    retention.remove_every_stale_mention(connection)
    erasures.note_deleted_bytes(connection)


def _inherited(values: Mapping[str, _Value], heirs: Mapping[str, str]) -> dict[str, _Value]:
    """A subject who came back from before a merge takes the value of the one who stayed."""
    return {own: values[heir] for own, heir in heirs.items() if heir in values} | dict(values)


def _successors(merges: Mapping[str, str], source: str) -> Iterator[str]:
    """Backups of different databases can make the chain a loop."""
    seen = set()
    while source in merges and source not in seen:
        seen.add(source)
        yield (source := merges[source])


def _record(connection: sa.Connection, successors: Mapping[str, str | None]) -> None:
    rows = [{"id": own, "merged_into": successor} for own, successor in successors.items()]
    for start in range(0, len(rows), _PARAMETERS):
        batch = rows[start : start + _PARAMETERS]
        earlier = tombstones.c.id.in_([row["id"] for row in batch])  # A restore undid a merge.
        connection.execute(tombstones.delete().where(earlier))
        connection.execute(tombstones.insert(), batch)


def _remove_subjects(connection: sa.Connection, ids: Collection[str]) -> None:
    connection.execute(tables.subjects.delete().where(tables.subjects.c.id.in_(ids)))
    changes.note_subjects(connection, ids)
    if retention.remove_mentions(connection, ids):
        for subject_id in ids:
            erasures.add(connection, "mentions", subject_id)
    erasures.note_deleted_bytes(connection)


def _revoke(connection: sa.Connection, ids: Iterable[str] | sa.Select[str]) -> None:
    live = tables.keys.c.id.in_(ids) & tables.keys.c.revoked_at.is_(None)
    connection.execute(tables.keys.update().where(live).values(revoked_at=now()))
