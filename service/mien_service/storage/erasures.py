"""What erasures have left to do. It is stored with their first step, so any process can finish."""

from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.audit import Actor
from mien_service.domain.erasures import ErasureKind, ErasureTask
from mien_service.storage.tables import erasures, new_id, now


def add(
    connection: sa.Connection,
    kind: ErasureKind,
    target: str,
    until: datetime | None = None,
    actor: Actor | None = None,
) -> ErasureTask:
    author = (actor.key_id, actor.request_id) if actor else (None, None)
    task = ErasureTask(new_id(), kind, target, until or now(), *author)
    connection.execute(erasures.insert(), asdict(task))
    return task


def note_deleted_bytes(connection: sa.Connection) -> None:
    """The task gets a new id, so that a scrub which began earlier cannot tick it off."""
    connection.execute(erasures.delete().where(erasures.c.kind == "bytes"))
    add(connection, "bytes", "all")


def first(connection: sa.Connection, *kinds: ErasureKind) -> ErasureTask | None:
    """A task of the first of these kinds that has one."""
    for kind in kinds:
        own = erasures.select().where(erasures.c.kind == kind).limit(1)
        if row := connection.execute(own).first():
            return ErasureTask(**row._asdict())
    return None


def batch_of_mentions(connection: sa.Connection, limit: int) -> list[ErasureTask]:
    own = erasures.select().where(erasures.c.kind == "mentions").limit(limit)
    return [ErasureTask(**row._asdict()) for row in connection.execute(own)]


def is_open(connection: sa.Connection, task: ErasureTask) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(erasures.c.id == task.id))))


def close(connection: sa.Connection, *tasks: ErasureTask) -> None:
    connection.execute(erasures.delete().where(erasures.c.id.in_([task.id for task in tasks])))
