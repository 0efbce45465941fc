"""Who did what, by id."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.audit import Actor, AuditFilter, AuditRecord
from mien_service.domain.paging import RecordPage
from mien_service.storage.paging import between, distinct_values, matching, read_page
from mien_service.storage.subjects import ids_of, unexpired
from mien_service.storage.tables import audit, keys, subjects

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
        .where(*matching(audit, target=wanted.subject_id))
        .where(*between(audit.c.created_at, wanted.since, wanted.until))
    )
    if (ids := ids_of(connection, None, wanted.subject, None)) is not None:
        rows = rows.where(audit.c.target.in_(ids))
    return read_page(connection, AuditRecord, rows, _ORDER, after, limit, newest_first=True)


def actions(connection: sa.Connection) -> list[str]:
    return distinct_values(connection, audit.c.action)


def last_backup(connection: sa.Connection) -> datetime | None:
    latest = sa.select(sa.func.max(audit.c.created_at)).where(audit.c.action == "backup.write")
    return connection.scalar(latest)
