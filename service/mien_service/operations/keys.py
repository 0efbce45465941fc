"""Issuing, changing and revoking keys."""

import sys
from collections.abc import Container
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord
from mien_service.domain.keys import KeyRecord
from mien_service.domain.periods import in_utc
from mien_service.errors import Conflict, Invalid, NotFound
from mien_service.operations.call import Call
from mien_service.operations.doors import existing_door, refuse_misspelt_collection, update_door
from mien_service.operations.own_doors import door_called
from mien_service.operations.replies import reply
from mien_service.runtime.logs import log
from mien_service.schemas.fields import DEFAULT_COLLECTION, Page
from mien_service.schemas.keys import IssuedKey, Key, KeyChange, NewKey
from mien_service.storage import collections, doors, keys, registry, tombstones
from mien_service.storage.tables import new_id, now

NO_LIVENESS = (
    "The active model version has no liveness check, so this key lets nobody in, with the reason "
    "`unchecked`, except by prompts at a kiosk. Add a check with `mien models add hybrid "
    "--activate`, or turn require_live off, which lets a printed photo in too."
)


def list_keys(call: Call) -> Page[Key]:
    with call.service.database.read() as connection:
        stored = keys.every(connection).values()
    return Page(items=[describe_key(call, key) for key in stored], next=None)


def describe_key(call: Call, key: KeyRecord) -> Key:
    snapshot = call.service.cache.current()
    version, door = registry.answering(snapshot.versions), snapshot.doors.get(key.door_id or "")
    unchecked = version is not None and not version.card.liveness
    return reply(
        Key,
        call.service.last_seen.updated(key),
        door=door and door.name,
        require_live=key.needs_live(),
        watch_requires_live=key.needs_live(watching=True),
        notice=NO_LIVENESS if unchecked and key.needs_live() and not key.ended else None,
    )


def issue_key(call: Call, request: NewKey) -> IssuedKey:
    with call.service.write() as connection:
        key, secret = _issue(call, connection, request)
    return reply(IssuedKey, describe_key(call, key), key=secret)


def change_key(call: Call, key_id: str, change: KeyChange) -> Key:
    for name in change.model_fields_set & {"name", "door_id"}:
        if getattr(change, name) is None:
            raise Invalid("invalid_request", f"{name} cannot be blank.")
    given = change.model_dump(exclude_unset=True, exclude_none=True)
    with call.service.write(use_reserve=True) as connection:
        before = _existing(connection, key_id)
        if before.revoked_at:
            raise Conflict("key_revoked", "A revoked key cannot be changed. Make a new one.")
        key = replace(before, **given)
        if given.keys() & {"door_id", "other_door_ids"}:
            key = _with_chosen_doors(connection, _as_a_doors(key, before, given), None)
        elif key.name != before.name:
            key = _with_door_renamed(call, connection, key, before.name)
        if "expires_at" in change.model_fields_set:
            key = replace(key, expires_at=_expiry(connection, key, change.expires_at))
        _refuse_contradiction(key)
        changed = {name: own for name, own in vars(key).items() if own != getattr(before, name)}
        keys.change(connection, key_id, **changed)
        call.record(connection, "key.change", [key_id], changed)
    return describe_key(call, key)


def revoke_key(call: Call, key_id: str) -> None:
    with call.service.write(use_reserve=True) as connection:
        if _existing(connection, key_id).revoked_at is None:
            tombstones.revoke_key(connection, key_id)
            call.record(connection, "key.revoke", [key_id])


def ensure_admin_key(call: Call) -> None:
    settings = call.service.settings
    if settings.api_key is not None:
        return
    with call.service.write() as connection:
        live = [key for key in keys.every(connection).values() if not key.ended]
        if any("admin" in key.scopes and key.collection is None for key in live):
            return
        _, secret = _issue(call, connection, NewKey(name="First administrator", scopes=["admin"]))
        # Before the commit, or a kill could leave a key that nobody knows.
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.key_file.unlink(missing_ok=True)
        settings.key_file.touch(0o600)
        settings.key_file.write_text(f"{secret}\n")
    log.info(f"An administrator's key was written to {settings.key_file.absolute()}")
    if sys.stderr.isatty():
        print(f"\n    export MIEN_API_KEY={secret}\n", file=sys.stderr)


def _existing(connection: sa.Connection, key_id: str) -> KeyRecord:
    for key in keys.every(connection).values():
        if key.id == key_id:
            return key
    raise NotFound("unknown_key_id", "No stored key has this id.")


def _issue(call: Call, connection: sa.Connection, request: NewKey) -> tuple[KeyRecord, str]:
    """With its secret."""
    for_a_door = request.door_id is not None
    fields = request.model_dump(exclude_none=True)
    fields.setdefault("decision_only", for_a_door)
    key = KeyRecord(id=new_id(), created_at=now(), **fields)
    if key.collection is not None:
        refuse_misspelt_collection(connection, key.collection)
    if for_a_door:
        key = _with_chosen_doors(connection, key, key.collection)
    elif key.is_door:
        door = door_called(call, connection, key.collection or DEFAULT_COLLECTION, key.name)
        key = replace(key, door_id=door.id)
    if key.is_door and key.require_live is None:
        key = replace(key, require_live=True)
    key = replace(key, expires_at=_expiry(connection, key, request.expires_at))
    _refuse_contradiction(key)
    secret = keys.add(connection, key)
    call.record(connection, "key.issue", [key.id])
    return key, secret


def _as_a_doors(key: KeyRecord, before: KeyRecord, given: Container[str]) -> KeyRecord:
    """A key that is given its first door gets the defaults of one that is made for it."""
    if before.is_door or not (key.door_id or set(key.door_ids) - set(before.door_ids)):
        return key
    return replace(
        key,
        door_id=key.door_ids[0],
        decision_only=key.decision_only or "decision_only" not in given,
        require_live=key.require_live is not False,
    )


def _with_chosen_doors(connection: sa.Connection, key: KeyRecord, asked: str | None) -> KeyRecord:
    """Bound to their collection, which must be the one `asked` for, and with no more to come."""
    if "identify" not in key.scopes or "admin" in key.scopes:
        raise Invalid("invalid_request", "scopes: A door's key has identify, and not admin.")
    chosen = [existing_door(connection, each, None) for each in dict.fromkeys(key.door_ids)]
    collection = asked or (chosen[0].collection if chosen else key.collection)
    for door in chosen:
        if door.collection != collection:
            detail = f"The door {door.name} is in {door.collection}, and not in {collection}."
            raise Invalid("invalid_request", detail)
    others = [door.id for door in chosen if door.id != key.door_id]
    return replace(key, collection=collection, other_door_ids=others, adds_doors=False)


def _with_door_renamed(
    call: Call, connection: sa.Connection, key: KeyRecord, old_name: str
) -> KeyRecord:
    """Its door keeps the key's name, unless the key would have to leave rules behind for that."""
    known = doors.every(connection)
    door = known.get(key.door_id or "")
    if not (door and key.adds_doors and door.name == old_name):
        return key
    namesake = doors.called(known.values(), door.collection, key.name)
    if namesake in (None, door) and _has_one_key(connection, door):
        update_door(call, connection, door, replace(door, name=key.name))
    elif door.allow is None and door.direction is None:
        return replace(key, door_id=door_called(call, connection, door.collection, key.name).id)
    return key


def _has_one_key(connection: sa.Connection, door: DoorRecord) -> bool:
    return (
        sum(door.id in key.door_ids for key in keys.every(connection).values() if not key.ended)
        == 1
    )


def _expiry(connection: sa.Connection, key: KeyRecord, given: datetime | None) -> datetime | None:
    zone = collections.settings_of(connection, key.collection or DEFAULT_COLLECTION).zone
    moment = given and in_utc(given, zone)
    if moment and moment <= now():
        raise Invalid("invalid_request", "expires_at is in the past. To end a key now, revoke it.")
    return moment


def _refuse_contradiction(key: KeyRecord) -> None:
    if key.challenge == "always" and key.require_live is False:
        detail = "challenge: `always` asks for a live face, so require_live cannot be off."
        raise Invalid("invalid_request", detail)
