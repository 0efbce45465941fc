"""Arrivals, attendance and presence."""

from typing import Annotated

from fastapi import Depends, Query, Request, Response

from mien_service.api.access import Admin, Needs
from mien_service.api.bodies import parsed
from mien_service.api.openapi import also_as, documented_router
from mien_service.api.spreadsheet import CSV, Formatted, page_or_audited_csv
from mien_service.operations import arrivals, corrections
from mien_service.operations.call import Call
from mien_service.schemas.arrivals import (
    Arrival,
    ArrivalPage,
    ArrivalQuery,
    Attendance,
    AttendanceQuery,
    Correction,
    LocalPage,
    NewEntry,
    Presence,
    PresenceQuery,
)
from mien_service.schemas.fields import Id, Page

router = documented_router("Arrivals")

Reader = Annotated[Call, Depends(Needs("arrivals"))]


class FormattedArrivals(Formatted, ArrivalQuery):
    pass


class FormattedAttendance(Formatted, AttendanceQuery):
    pass


class FormattedPresence(PresenceQuery, Formatted):
    pass


@router.get("/arrivals", response_model=ArrivalPage, responses=also_as(CSV))
def list_arrivals(
    request: Request, call: Reader, query: Annotated[FormattedArrivals, Query()]
) -> Page[Arrival] | Response:
    """Who came, when, and to which door, newest first."""
    return page_or_audited_csv(request, call, "arrivals", Arrival, arrivals.list_arrivals, query)


@router.post("/arrivals", status_code=201)
def add_entry(call: Admin, body: Annotated[NewEntry, parsed(NewEntry)]) -> Arrival:
    """Record an entry or an exit that no door saw. It opens nothing, and is audited."""
    return corrections.add_entry(call, body)


@router.post("/arrivals/{arrival_id}/strike")
def strike_entry(
    call: Admin, arrival_id: Id, body: Annotated[Correction, parsed(Correction)]
) -> Arrival:
    """It stays on record with the reason, and no longer counts. This is audited."""
    return corrections.strike_entry(call, arrival_id, body)


@router.get("/presence", response_model=LocalPage[Presence], responses=also_as(CSV))
def list_presence(
    request: Request, call: Reader, query: Annotated[FormattedPresence, Query()]
) -> Page[Presence] | Response:
    """Everybody who has come in and has not gone out since."""
    return page_or_audited_csv(request, call, "presence", Presence, arrivals.list_presence, query)


@router.get("/attendance", response_model=LocalPage[Attendance], responses=also_as(CSV))
def list_attendance(
    request: Request, call: Reader, query: Annotated[FormattedAttendance, Query()]
) -> Page[Attendance] | Response:
    """One row for each person and local day, in the order of their first arrivals."""
    return page_or_audited_csv(
        request, call, "attendance", Attendance, arrivals.list_attendance, query
    )
