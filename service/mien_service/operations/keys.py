"""Issuing and revoking keys, and reading what they did."""

from mien_service.errors import NotFound
from mien_service.operations.call import Call
from mien_service.schemas.admin import AuditEntry, AuditQuery, IssuedKey, Key, NewKey
from mien_service.schemas.fields import Page
from mien_service.storage import audit, keys, tombstones


def list_keys(call: Call) -> Page[Key]:
    with call.service.database.read() as connection:
        return Page(items=list(keys.every(connection).values()), next=None)


def issue_key(call: Call, request: NewKey) -> IssuedKey:
    with call.service.write() as connection:
        key = keys.issue(connection, request)
        call.record(connection, "key.issue", [key.id])
    return key


def revoke_key(call: Call, key_id: str) -> None:
    with call.service.write() as connection:
        key = next((key for key in keys.every(connection).values() if key.id == key_id), None)
        if key is None:
            raise NotFound("unknown_key_id", "No stored key has this id.")
        if key.revoked_at is None:
            tombstones.revoke_key(connection, key_id)
            call.record(connection, "key.revoke", [key_id])


def read_audit(call: Call, query: AuditQuery) -> Page[AuditEntry]:
    with call.service.database.read() as connection:
        return audit.page(connection, query)
