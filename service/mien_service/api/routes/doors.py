"""Doors, and who may use them."""

from typing import Annotated

from fastapi import Depends, Query

from mien_service.api.access import Admin, Enroller, Needs
from mien_service.api.bodies import parsed
from mien_service.api.filters import NoFilters
from mien_service.api.openapi import documented_router
from mien_service.operations import cameras, doors
from mien_service.operations.call import Call
from mien_service.operations.door_access import list_access
from mien_service.schemas.doors import AccessQuery, Door, DoorAccess, DoorChange, Group, NewDoor
from mien_service.schemas.fields import Id, Page, Slug

router = documented_router("Doors")

Reader = Annotated[Call, Depends(Needs("arrivals"))]


@router.get("/doors")
def list_doors(call: Reader, _: NoFilters, collection: Slug | None = None) -> Page[Door]:
    return doors.list_doors(call, collection)


@router.post("/doors", status_code=201)
def create_door(call: Admin, body: Annotated[NewDoor, parsed(NewDoor)]) -> Door:
    """Make its key afterwards, with `door_id`."""
    return doors.create_door(call, body)


@router.get("/doors/{door_id}")
def read_door(call: Reader, door_id: Id) -> Door:
    return doors.read_door(call, door_id)


@router.patch("/doors/{door_id}")
def change_door(call: Admin, door_id: Id, body: Annotated[DoorChange, parsed(DoorChange)]) -> Door:
    """Every replica follows within a second. Its keys and targets stay with it."""
    return doors.change_door(call, door_id, body)


@router.delete("/doors/{door_id}", status_code=204)
def delete_door(call: Admin, door_id: Id) -> None:
    """Keys that have no other door are revoked. Its arrivals stay."""
    doors.delete_door(call, door_id)


@router.delete("/doors/{door_id}/camera", status_code=204)
def forget_camera(call: Admin, door_id: Id) -> None:
    """For a camera that was taken away. The door's `camera` is null until a picture comes."""
    cameras.forget_camera(call, door_id)


@router.get("/groups")
def list_groups(call: Enroller, _: NoFilters, collection: Slug | None = None) -> Page[Group]:
    """The groups that somebody is in."""
    return doors.list_groups(call, collection)


@router.get("/subjects/{subject_id}/doors")
def check_access(
    call: Enroller, subject_id: Id, query: Annotated[AccessQuery, Query()]
) -> Page[DoorAccess]:
    """May this subject use each door of their collection, and why not?"""
    return list_access(call, subject_id, query)
