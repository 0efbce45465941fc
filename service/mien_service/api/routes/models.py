"""Model versions."""

from typing import Annotated, Any

from fastapi import Query, Response

from mien_service.api.access import AnyKey, ServerAdmin
from mien_service.api.bodies import parsed
from mien_service.api.filters import NoFilters
from mien_service.api.openapi import documented_router
from mien_service.operations import models
from mien_service.operations.call import Call
from mien_service.schemas.fields import Slug
from mien_service.schemas.models import NewVersion, Version, VersionChange, VersionDetails, Versions

router = documented_router("Models")

Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the switch.")]
_OR_LATER: dict[int | str, dict[str, Any]] = {
    202: {"model": Version, "description": "Still deriving. It becomes active by itself."}
}


@router.get("/models")
def list_models(call: ServerAdmin, _: NoFilters) -> Versions:
    return models.list_versions(call)


@router.post("/models", status_code=201)
def add_model(call: ServerAdmin, body: Annotated[NewVersion, parsed(NewVersion)]) -> Version:
    """Fetch, test and add a version. The reply can take minutes; `GET /models` has the progress."""
    name = models.make_version(call, body)
    if body.activate:
        models.activate(call, name)
    return models.read_version(call, name)


@router.post("/models/rollback", responses=_OR_LATER)
def roll_back(call: ServerAdmin, response: Response, wait: Wait = 20) -> Version:
    """Activate the version that was active before."""
    return _switch(call, None, response, wait)


@router.get("/models/{name}")
def read_model(call: AnyKey, name: Slug) -> VersionDetails:
    """Any key may ask for `active`; other names need an administrator."""
    return models.read_version(call, name)


@router.patch("/models/{name}")
def pin_model(
    call: ServerAdmin, name: Slug, body: Annotated[VersionChange, parsed(VersionChange)]
) -> Version:
    return models.pin(call, name, body.pinned)


@router.post("/models/{name}/activate", responses=_OR_LATER)
def activate_model(call: ServerAdmin, name: Slug, response: Response, wait: Wait = 20) -> Version:
    """Derive what is missing, then switch. Refused, naming them, if anybody would be lost."""
    return _switch(call, name, response, wait)


@router.post("/models/{name}/retire")
def retire_model(call: ServerAdmin, name: Slug) -> Version:
    """Delete the version's matrices and templates."""
    return models.retire(call, name)


def _switch(call: Call, name: str | None, response: Response, wait: float) -> Version:
    version = models.outcome(call, models.activate(call, name), wait)
    response.status_code = 200 if version.state == "active" else 202
    return version
