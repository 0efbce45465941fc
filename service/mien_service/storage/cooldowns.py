"""The cooldown, which makes a person's repeated matches at a door one arrival."""

from datetime import timedelta

import sqlalchemy as sa

from mien_service.domain.arrivals import FirstArrival, NewArrival
from mien_service.storage.conditions import matching
from mien_service.storage.retention import BATCH
from mien_service.storage.tables import cooldowns, now


def cause(connection: sa.Connection, arrival: NewArrival) -> FirstArrival | None:
    """The arrival that began this person's last cooldown at this door."""
    own = matching(cooldowns, subject_id=arrival.subject_id, door=arrival.door)
    row = connection.execute(
        sa.select(*cooldowns.c["arrival_id", "arrived_at"]).where(*own)
    ).first()
    return None if row is None else FirstArrival(*row)


def begin(connection: sa.Connection, arrival: NewArrival, length: timedelta) -> None:
    """It ends those of the other direction, or somebody who turns back would count as gone."""
    ended = cooldowns.c.door == arrival.door
    if arrival.direction:
        ended |= cooldowns.c.direction != arrival.direction
    connection.execute(
        cooldowns.delete().where(cooldowns.c.subject_id == arrival.subject_id, ended)
    )
    connection.execute(
        cooldowns.insert().values(
            subject_id=arrival.subject_id,
            door=arrival.door,
            direction=arrival.direction,
            arrival_id=arrival.id,
            arrived_at=arrival.created_at,
            until=arrival.created_at + length,
        )
    )


def end(connection: sa.Connection, subject_id: str) -> None:
    connection.execute(cooldowns.delete().where(cooldowns.c.subject_id == subject_id))


def move(connection: sa.Connection, source: str, target: str) -> None:
    """Give one subject's cooldowns to another, at the doors where it has none."""
    taken = sa.select(cooldowns.c.door).where(cooldowns.c.subject_id == target)
    own = (cooldowns.c.subject_id == source, cooldowns.c.door.not_in(taken))
    connection.execute(cooldowns.update().where(*own).values(subject_id=target))


def remove_past(connection: sa.Connection) -> bool:
    """One batch. True if there may be more."""
    key = sa.tuple_(*cooldowns.primary_key)
    past = sa.select(*cooldowns.primary_key).where(cooldowns.c.until < now()).limit(BATCH)
    return connection.execute(cooldowns.delete().where(key.in_(past))).rowcount == BATCH
