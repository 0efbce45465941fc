"""Stored results."""

from typing import Annotated

from fastapi import Query, Request, Response

from mien_service.api.access import Admin, Identifier
from mien_service.api.openapi import also_as, documented_router
from mien_service.api.spreadsheet import CSV, Formatted, page_or_audited_csv
from mien_service.operations import identifications
from mien_service.schemas.arrivals import LocalPage
from mien_service.schemas.fields import Id, Page, Slug
from mien_service.schemas.identifications import (
    Identification,
    IdentificationEntry,
    IdentificationQuery,
)

router = documented_router("Results")


class FormattedResults(Formatted, IdentificationQuery):
    pass


@router.get(
    "/identifications", response_model=LocalPage[IdentificationEntry], responses=also_as(CSV)
)
def list_identifications(
    request: Request, call: Admin, query: Annotated[FormattedResults, Query()]
) -> Page[IdentificationEntry] | Response:
    """Every attempt, with its decision and the nearest subject, newest first."""
    read = identifications.list_identifications
    return page_or_audited_csv(request, call, "results", IdentificationEntry, read, query)


@router.get("/identifications/{id}")
def read_identification(call: Identifier, id: Id, collection: Slug | None = None) -> Identification:
    """An earlier answer, for the key that asked or an administrator."""
    return identifications.read_identification(call, id, collection)
