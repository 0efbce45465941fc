"""Who did what, by id."""

from collections.abc import Iterable
from dataclasses import asdict

import sqlalchemy as sa

from mien_service.domain.audit import Actor, AuditRecord
from mien_service.domain.paging import RecordPage
from mien_service.storage.paging import matching, read_page
from mien_service.storage.tables import audit

_ENTRIES = sa.select(*audit.c["created_at", "key_id", "action", "target", "request_id"])


def record(connection: sa.Connection, actor: Actor, action: str, targets: Iterable[str]) -> None:
    entry = {**asdict(actor), "action": action}
    if rows := [{**entry, "target": target} for target in targets]:
        connection.execute(audit.insert(), rows)


def page(
    connection: sa.Connection, after: str | None, limit: int, **filters: str | None
) -> RecordPage[AuditRecord]:
    rows, order = _ENTRIES.where(*matching(audit, **filters)), list(audit.c["created_at", "id"])
    return read_page(connection, AuditRecord, rows, order, after, limit, newest_first=True)
