"""Stored results."""

from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from mien_service.api.access import Admin, Identifier
from mien_service.api.openapi import also_as, documented_router
from mien_service.api.spreadsheet import as_csv
from mien_service.operations import identifications
from mien_service.operations.call import Call
from mien_service.schemas.fields import Id, Page, Slug
from mien_service.schemas.identifications import (
    Identification,
    IdentificationEntry,
    IdentificationQuery,
)

CSV = "text/csv"

router = documented_router("Results")


class FormattedQuery(IdentificationQuery):
    format: Literal["json", "csv"] | None = None
    """Or send `Accept: text/csv`. A CSV holds every page unless `limit` is given."""


@router.get("/identifications", response_model=Page[IdentificationEntry], responses=also_as(CSV))
def list_identifications(
    request: Request, call: Admin, query: Annotated[FormattedQuery, Query()]
) -> Page[IdentificationEntry] | Response:
    """Who came through which door, newest first."""
    page = identifications.list_identifications(call, query)
    if query.format != "csv" and (query.format or CSV not in request.headers.get("accept", "")):
        return page
    if "limit" in request.query_params:
        headers = {"X-Next": page.next} if page.next else None
        return StreamingResponse(as_csv(iter([page])), media_type=CSV, headers=headers)
    return StreamingResponse(as_csv(_pages_from(page, call, query)), media_type=CSV)


@router.get("/identifications/{id}")
def read_identification(call: Identifier, id: Id, collection: Slug | None = None) -> Identification:
    """An earlier answer, for the key that asked or an administrator."""
    return identifications.read_identification(call, id, collection)


def _pages_from(
    page: Page[IdentificationEntry], call: Call, query: FormattedQuery
) -> Iterator[Page[IdentificationEntry]]:
    yield page
    while page.next:
        following = query.model_copy(update={"after": page.next, "limit": 1000})
        yield (page := identifications.list_identifications(call, following))
