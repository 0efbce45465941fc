"""Imports."""

from typing import Annotated

from mien_service.api.access import Enroller
from mien_service.api.bodies import parsed
from mien_service.api.openapi import documented_router
from mien_service.schemas.imports import ImportPlan, ImportRequest

router = documented_router("Subjects")


@router.post("/imports/plan")
def plan_import(
    call: Enroller, body: Annotated[ImportRequest, parsed(ImportRequest)]
) -> ImportPlan:
    """Who a folder, zip or spreadsheet holds, by the rules of `mien enrol`. Nothing is stored."""
    from mien_service.operations import imports

    return imports.plan_import(body)
