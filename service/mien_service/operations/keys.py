"""Issuing and revoking keys, and reading what they did."""

import sys

from mien_service.errors import NotFound
from mien_service.operations.call import Call
from mien_service.runtime.logs import log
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


def ensure_admin_key(call: Call) -> None:
    settings = call.service.settings
    if settings.api_key is not None:
        return
    with call.service.write() as connection:
        live = [key for key in keys.every(connection).values() if key.revoked_at is None]
        if any("admin" in key.scopes and key.collection is None for key in live):
            return
        key = keys.issue(connection, NewKey(name="First administrator", scopes=["admin"]))
        call.record(connection, "key.issue", [key.id])
        # Before the commit, or a kill could leave a key that nobody knows.
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.key_file.unlink(missing_ok=True)
        settings.key_file.touch(0o600)
        settings.key_file.write_text(f"{key.key}\n")
    log.info(f"An administrator's key was written to {settings.key_file.absolute()}")
    if sys.stderr.isatty():
        print(f"\n    export MIEN_API_KEY={key.key}\n", file=sys.stderr)
