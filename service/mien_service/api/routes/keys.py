"""Keys."""

from typing import Annotated

from mien_service.api.access import AnyKey, ServerAdmin
from mien_service.api.bodies import parsed
from mien_service.api.filters import NoFilters
from mien_service.api.openapi import documented_router
from mien_service.operations import keys
from mien_service.schemas.fields import Id, Page
from mien_service.schemas.keys import IssuedKey, Key, KeyChange, NewKey

router = documented_router("Keys")


@router.get("/keys")
def list_keys(call: ServerAdmin, _: NoFilters) -> Page[Key]:
    return keys.list_keys(call)


@router.post("/keys", status_code=201)
def issue_key(call: ServerAdmin, body: Annotated[NewKey, parsed(NewKey)]) -> IssuedKey:
    """The secret is shown once: only its hash is stored."""
    return keys.issue_key(call, body)


@router.get("/keys/self")
def read_own_key(call: AnyKey) -> Key:
    return keys.describe_key(call, call.key)


@router.patch("/keys/{key_id}")
def change_key(call: ServerAdmin, key_id: Id, body: Annotated[KeyChange, parsed(KeyChange)]) -> Key:
    """Change its name, doors or expiry, or what it asks of a face. Its secret stays the same."""
    return keys.change_key(call, key_id, body)


@router.delete("/keys/{key_id}", status_code=204)
def revoke_key(call: ServerAdmin, key_id: Id) -> None:
    keys.revoke_key(call, key_id)
