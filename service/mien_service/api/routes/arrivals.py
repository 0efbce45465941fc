"""Arrivals and attendance."""

from functools import partial
from typing import Annotated

from fastapi import Depends, Query, Request, Response

from mien_service.api.access import Needs
from mien_service.api.filters import NoFilters
from mien_service.api.openapi import also_as, documented_router
from mien_service.api.spreadsheet import CSV, Formatted, page_or_csv
from mien_service.operations import arrivals
from mien_service.operations.call import Call
from mien_service.schemas.arrivals import (
    Arrival,
    ArrivalPage,
    ArrivalQuery,
    Attendance,
    AttendanceQuery,
    Door,
)
from mien_service.schemas.fields import Page, Slug

router = documented_router("Arrivals")

Reader = Annotated[Call, Depends(Needs("arrivals"))]


class FormattedArrivals(Formatted, ArrivalQuery):
    pass


class FormattedAttendance(Formatted, AttendanceQuery):
    pass


@router.get("/arrivals", response_model=ArrivalPage, responses=also_as(CSV))
def list_arrivals(
    request: Request, call: Reader, query: Annotated[FormattedArrivals, Query()]
) -> Page[Arrival] | Response:
    """Who came, when, and to which door, newest first."""
    return page_or_csv(request, Arrival, partial(arrivals.list_arrivals, call), query)


@router.get("/attendance", response_model=Page[Attendance], responses=also_as(CSV))
def list_attendance(
    request: Request, call: Reader, query: Annotated[FormattedAttendance, Query()]
) -> Page[Attendance] | Response:
    """One row for each person and local day, by day and then by first arrival."""
    return page_or_csv(request, Attendance, partial(arrivals.list_attendance, call), query)


@router.get("/doors")
def list_doors(call: Reader, _: NoFilters, collection: Slug | None = None) -> Page[Door]:
    """The doors that the stored arrivals name."""
    return arrivals.list_doors(call, collection)
