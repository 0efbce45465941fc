"""Reading the audit log, and recording downloads in it."""

from collections.abc import Collection

from mien_service.domain.audit import AuditFilter
from mien_service.errors import Invalid
from mien_service.operations.call import Call
from mien_service.operations.replies import page_of
from mien_service.schemas.audit import AuditChoices, AuditEntry, AuditQuery
from mien_service.schemas.fields import Page
from mien_service.storage import audit, keys


def read_audit(call: Call, query: AuditQuery) -> Page[AuditEntry]:
    if query.since and query.until and query.until < query.since:
        raise Invalid("invalid_request", "The period ends before it begins.")
    wanted = AuditFilter(**query.model_dump(include=set(AuditFilter.__annotations__)))
    with call.service.database.read() as connection:
        return page_of(AuditEntry, audit.page(connection, wanted, query.after, query.limit))


def read_choices(call: Call) -> AuditChoices:
    with call.service.database.read() as connection:
        names = {key.id: key.name for key in keys.every(connection).values()}
        return AuditChoices(actions=audit.actions(connection), keys=names)


def record_download(
    call: Call, what: str, collection: str | None, subject_ids: Collection[str] = ()
) -> None:
    """Before anything is sent, so that a download which cannot be recorded does not happen."""
    with call.service.database.write(use_reserve=True) as connection:
        call.record(connection, f"{what}.export", subject_ids or [collection or "all"])
