"""What a restore must not undo of doors and keys."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import sqlalchemy as sa

from mien_service.domain.doors import DoorRecord
from mien_service.domain.keys import KeyRecord
from mien_service.storage import collections, doors, keys


@contextmanager
def keeping_access(connection: sa.Connection) -> Iterator[None]:
    """Around a restore. Doors keep their rules and time zones, and no key gets back any power."""
    former_doors, former_keys = doors.every(connection).values(), keys.every(connection).values()
    zones = {
        door.collection: collections.settings_of(connection, door.collection).time_zone
        for door in former_doors
        if door.allow is not None
    }
    yield
    _keep_doors(connection, list(former_doors))
    _keep_keys(connection, former_keys)
    for name, zone in zones.items():
        collections.change(connection, name, time_zone=zone)


def _keep_doors(connection: sa.Connection, former: list[DoorRecord]) -> None:
    restored = doors.every(connection)
    doors.remove(connection, [door.id for door in former])
    others = doors.every(connection).values()
    for door in former:
        if (namesake := doors.called(others, door.collection, door.name)) is None:
            doors.save(connection, door)
            if door.id in restored:
                doors.redirect_targets(connection, restored[door.id], door)
        elif door.allow is not None:
            doors.save(connection, replace(namesake, allow=door.allow))


def _keep_keys(connection: sa.Connection, former: Iterable[KeyRecord]) -> None:
    restored = {key.id: key for key in keys.every(connection).values()}
    for key in (key for key in former if key.id in restored):
        old = restored[key.id]
        checks_live = key.needs_live(watching=True) and not old.require_live
        keys.change(
            connection,
            key.id,
            collection=key.collection,
            door_id=key.door_id,
            other_door_ids=key.other_door_ids,
            adds_doors=key.adds_doors,
            decision_only=key.decision_only or old.decision_only,
            require_live=key.require_live if checks_live else old.require_live,
            allow_unsure=key.allow_unsure and old.allow_unsure,
            challenge="always" if old.challenge == "always" else key.challenge,
            expires_at=key.expires_at,
        )
