"""Imports. Their operations load the readers of spreadsheets, so they are imported on first use."""

import hashlib
from typing import Annotated

from mien_service.api.access import Enroller
from mien_service.api.bodies import parsed
from mien_service.api.openapi import documented_router
from mien_service.schemas.imports import Digest, DigestRequest, FoundPeople, ImportRequest
from mien_service.schemas.plans import Plan, PlanRequest

router = documented_router("Subjects")


@router.post("/imports")
def import_people(call: Enroller, body: Annotated[PlanRequest, parsed(PlanRequest)]) -> Plan:
    """Compare a list with a collection, and make its changes. Send the new photos to `/enrol`."""
    from mien_service.operations import imports

    return imports.import_people(call, body)


@router.post("/imports/plan")
def find_people(
    call: Enroller, body: Annotated[ImportRequest, parsed(ImportRequest)]
) -> FoundPeople:
    """Who a folder, zip or spreadsheet holds, by the rules of `mien enrol`. Nothing is stored."""
    from mien_service.operations import rosters

    return rosters.find_people(body)


@router.post("/imports/digest")
def digest(call: Enroller, body: Annotated[DigestRequest, parsed(DigestRequest)]) -> Digest:
    """A file's SHA-256, which a browser will not work out on a page that came by plain HTTP."""
    return Digest(sha256=hashlib.sha256(body.file).hexdigest())
