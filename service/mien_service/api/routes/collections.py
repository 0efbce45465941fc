"""Collections."""

from typing import Annotated

from fastapi import Response

from mien_service.api.access import Admin, Enroller
from mien_service.api.bodies import parsed
from mien_service.api.erasure import UNFINISHED, erased
from mien_service.api.filters import NoFilters
from mien_service.api.openapi import documented_router
from mien_service.operations import collections
from mien_service.schemas.collections import Collection, CollectionSettings
from mien_service.schemas.fields import Page, Slug

router = documented_router("Collections")


@router.get("/collections")
def list_collections(call: Enroller, _: NoFilters) -> Page[Collection]:
    return collections.list_collections(call)


@router.get("/collections/{name}")
def read_collection(call: Admin, name: Slug) -> Collection:
    return collections.read_collection(call, name)


@router.put("/collections/{name}")
def set_collection(
    call: Admin, name: Slug, body: Annotated[CollectionSettings, parsed(CollectionSettings)]
) -> Collection:
    """Make the collection if need be, and change the settings that are given."""
    return collections.set_collection(call, name, body)


@router.patch("/collections/{name}")
def change_collection(
    call: Admin, name: Slug, body: Annotated[CollectionSettings, parsed(CollectionSettings)]
) -> Collection:
    """The same, but only if the collection exists."""
    return collections.set_collection(call, name, body, create=False)


@router.delete("/collections/{name}", status_code=204, responses=UNFINISHED)
def erase_collection(call: Admin, name: Slug) -> Response:
    """Erase everybody in it, and its results, arrivals, settings, doors, keys and targets."""
    return erased(collections.erase_collection(call, name))
