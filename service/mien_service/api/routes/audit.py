"""The audit log."""

from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response

from mien_service.api.access import Auditor
from mien_service.api.openapi import also_as, documented_router
from mien_service.api.spreadsheet import CSV, Formatted, page_or_csv
from mien_service.operations import audit
from mien_service.schemas.audit import AuditChoices, AuditEntry, AuditQuery
from mien_service.schemas.fields import Page

router = documented_router("Audit log")


class FormattedAuditQuery(AuditQuery, Formatted):
    pass


@router.get("/audit", response_model=Page[AuditEntry], responses=also_as(CSV))
def read_audit(
    call: Auditor, request: Request, query: Annotated[FormattedAuditQuery, Query()]
) -> Page[AuditEntry] | Response:
    """Who changed, exported or viewed what, newest first."""
    answer = page_or_csv(request, AuditEntry, partial(audit.read_audit, call), query)
    if isinstance(answer, Response):
        audit.record_download(call, "audit", None)
    return answer


@router.get("/audit/choices")
def read_choices(call: Auditor) -> AuditChoices:
    """The actions that the log holds, and the keys' names."""
    return audit.read_choices(call)
