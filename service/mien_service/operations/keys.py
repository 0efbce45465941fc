"""Issuing and revoking keys, and reading what they did."""

import sys
from dataclasses import replace

import sqlalchemy as sa

from mien_service.domain.keys import KeyRecord
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.operations.call import Call
from mien_service.operations.collections import known_collections
from mien_service.operations.replies import page_of, reply
from mien_service.runtime.logs import log
from mien_service.schemas.admin import AuditEntry, AuditQuery
from mien_service.schemas.fields import Page
from mien_service.schemas.keys import IssuedKey, Key, KeyChange, NewKey
from mien_service.storage import audit, keys, registry, tombstones
from mien_service.storage.tables import new_id, now

NO_LIVENESS = (
    "The active model version has no liveness check, so a printed photo can be a match at this "
    "door. To add one: mien models add hybrid --activate"
)


def list_keys(call: Call) -> Page[Key]:
    with call.service.database.read() as connection:
        stored = keys.every(connection).values()
    return Page(items=[describe_key(call, key) for key in stored], next=None)


def describe_key(call: Call, key: KeyRecord) -> Key:
    version = registry.answering(call.service.cache.current().versions)
    unchecked = version is not None and not version.card.liveness
    return reply(
        Key,
        call.service.last_seen.updated(key),
        door=None,
        require_live=key.needs_live(),
        watch_requires_live=key.needs_live(watching=True),
        notice=NO_LIVENESS if unchecked and key.needs_live() and not key.revoked_at else None,
    )


def issue_key(call: Call, request: NewKey) -> IssuedKey:
    with call.service.write() as connection:
        if request.collection is not None:
            _refuse_misspelling(connection, request.collection)
        return _issue(call, connection, request)


def change_key(call: Call, key_id: str, change: KeyChange) -> Key:
    if "name" in change.model_fields_set and change.name is None:
        raise Invalid("invalid_request", "name cannot be blank.")
    restricting = bool(change.require_live) or change.allow_unsure is False
    with call.service.write(use_reserve=restricting) as connection:
        if _existing(connection, key_id).revoked_at:
            raise Conflict("key_revoked", "A revoked key cannot be changed. Make a new one.")
        keys.change(connection, key_id, **change.model_dump(exclude_none=True))
        call.record(connection, "key.change", [key_id])
        return describe_key(call, _existing(connection, key_id))


def revoke_key(call: Call, key_id: str) -> None:
    with call.service.write(use_reserve=True) as connection:
        if _existing(connection, key_id).revoked_at is None:
            tombstones.revoke_key(connection, key_id)
            call.record(connection, "key.revoke", [key_id])


def read_audit(call: Call, query: AuditQuery) -> Page[AuditEntry]:
    with call.service.database.read() as connection:
        filters = query.model_dump(include={"key_id", "action", "target"})
        return page_of(AuditEntry, audit.page(connection, query.after, query.limit, **filters))


def ensure_admin_key(call: Call) -> None:
    settings = call.service.settings
    if settings.api_key is not None:
        return
    with call.service.write() as connection:
        live = [key for key in keys.every(connection).values() if key.revoked_at is None]
        if any("admin" in key.scopes and key.collection is None for key in live):
            return
        key = _issue(call, connection, NewKey(name="First administrator", scopes=["admin"]))
        # Before the commit, or a kill could leave a key that nobody knows.
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.key_file.unlink(missing_ok=True)
        settings.key_file.touch(0o600)
        settings.key_file.write_text(f"{key.key}\n")
    log.info(f"An administrator's key was written to {settings.key_file.absolute()}")
    if sys.stderr.isatty():
        print(f"\n    export MIEN_API_KEY={key.key}\n", file=sys.stderr)


def _existing(connection: sa.Connection, key_id: str) -> KeyRecord:
    for key in keys.every(connection).values():
        if key.id == key_id:
            return key
    raise NotFound("unknown_key_id", "No stored key has this id.")


def _issue(call: Call, connection: sa.Connection, request: NewKey) -> IssuedKey:
    key = KeyRecord(
        id=new_id(),
        created_at=now(),
        **dict(request) | {"decision_only": bool(request.decision_only)},
    )
    if key.is_door and key.require_live is None:
        key = replace(key, require_live=True)
    secret = keys.add(connection, key)
    call.record(connection, "key.issue", [key.id])
    return reply(IssuedKey, describe_key(call, key), key=secret)


def _refuse_misspelling(connection: sa.Connection, collection: str) -> None:
    """A key may be for a collection that is yet to be made, but not for `Gym` beside `gym`."""
    known = known_collections(connection)
    alike = [name for name in known if name.casefold() == collection.casefold()]
    if alike and collection not in known:
        raise Invalid(
            "invalid_request",
            f"collection: There is no {collection}, but there is {alike[0]}, and case matters. "
            f"If you mean a second collection, make it first with PUT /collections/{collection}.",
        )
