"""Who did what, by id."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.audit import Actor, AuditFilter, AuditRecord
from mien_service.domain.paging import RecordPage
from mien_service.storage.conditions import between, distinct_values, matching
from mien_service.storage.paging import read_page
from mien_service.storage.subjects import ids_of, unexpired
from mien_service.storage.tables import audit, faces, keys, subjects

_ORDER = list(audit.c["created_at", "id"])


def record(
    connection: sa.Connection,
    actor: Actor,
    action: str,
    targets: Iterable[str],
    fields: Iterable[str] = (),
) -> None:
    """`fields` names what a change touched. Their values are never kept."""
    entry = {**asdict(actor), "action": action, "fields": sorted(fields)}
    if rows := [{**entry, "target": target} for target in targets]:
        connection.execute(audit.insert(), rows)


def page(
    connection: sa.Connection, wanted: AuditFilter, after: str | None, limit: int
) -> RecordPage[AuditRecord]:
    """Newest first."""
    own = audit.c["created_at", "key_id", "action", "target", "fields", "request_id"]
    rows = (
        sa.select(*own, keys.c.name.label("key_name"), subjects.c.collection)
        .outerjoin_from(audit, keys, keys.c.id == audit.c.key_id)
        .outerjoin(subjects, (subjects.c.id == audit.c.target) & unexpired())
        .where(*matching(audit, key_id=wanted.key_id, action=wanted.action, target=wanted.target))
        .where(*between(audit.c.created_at, wanted.since, wanted.until))
    )
    if wanted.subject_id is not None:
        rows = rows.where(_about(connection, [wanted.subject_id]))
    if (ids := ids_of(connection, None, wanted.subject, None)) is not None:
        rows = rows.where(_about(connection, ids))
    return read_page(connection, AuditRecord, rows, _ORDER, after, limit, newest_first=True)


def actions(connection: sa.Connection) -> list[str]:
    return distinct_values(connection, audit.c.action)


def last_backup(connection: sa.Connection) -> datetime | None:
    latest = sa.select(sa.func.max(audit.c.created_at)).where(audit.c.action == "backup.write")
    found: datetime | None = connection.scalar(latest)
    return found


def _about(connection: sa.Connection, subject_ids: list[str]) -> sa.ColumnElement[bool]:
    """These subjects, or one of their photos."""
    photos = connection.scalars(sa.select(faces.c.id).where(faces.c.subject_id.in_(subject_ids)))
    return audit.c.target.in_([*subject_ids, *photos])
