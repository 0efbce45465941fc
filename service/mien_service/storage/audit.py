"""Who did what, by id."""

from collections.abc import Iterable

import sqlalchemy as sa

from mien_service.schemas.admin import AuditEntry, AuditQuery
from mien_service.schemas.fields import Page
from mien_service.storage.paging import matching, read_page
from mien_service.storage.tables import audit


def record(
    connection: sa.Connection,
    key_id: str,
    request_id: str | None,
    action: str,
    targets: Iterable[str],
) -> None:
    entry = {"key_id": key_id, "request_id": request_id, "action": action}
    if rows := [{**entry, "target": target} for target in targets]:
        connection.execute(audit.insert(), rows)


def page(connection: sa.Connection, query: AuditQuery) -> Page[AuditEntry]:
    wanted = matching(audit, key_id=query.key_id, action=query.action, target=query.target)
    order = list(audit.c["created_at", "id"])
    rows = audit.select().where(*wanted)
    return read_page(connection, AuditEntry, rows, order, query, newest_first=True)
