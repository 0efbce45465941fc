"""The parts of queries that choose rows."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from mien_service.domain.periods import EARLIEST, Period
from mien_service.storage.tables import Instant


def matching(table: sa.Table, **wanted: Any) -> list[sa.ColumnElement[bool]]:
    """A condition for each filter that was given."""
    return [table.c[name] == value for name, value in wanted.items() if value is not None]


def between(
    column: sa.Column[datetime], since: datetime | None, until: datetime | None
) -> list[sa.ColumnElement[bool]]:
    return [*([column >= since] if since else []), *([column < until] if until else [])]


def unindexed(column: sa.Column[str]) -> sa.ColumnElement[str]:
    """The same text, which no index serves. Without statistics SQLite may choose a poor one."""
    return column + sa.literal_column("''")


def distinct_values(connection: sa.Connection, column: sa.Column[str]) -> list[str]:
    """By a loose scan of an index that starts with the column: DISTINCT would read every row."""
    values = sa.select(sa.func.min(column).label("value")).cte(recursive=True)
    following = sa.select(sa.func.min(column)).where(column > values.c.value).scalar_subquery()
    values = values.union_all(sa.select(following).where(values.c.value.is_not(None)))
    return list(connection.scalars(values.select().where(values.c.value.is_not(None))))


def within(
    table: sa.Table, period: Period, start: datetime = EARLIEST
) -> list[sa.ColumnElement[bool]]:
    """The period's rows from `start` on, in a table with `created_at` and `collection`."""
    if period.since is None and period.until is None:
        return [] if start == EARLIEST else [table.c.created_at >= start]
    time, usual = table.c.created_at, period.bounds(period.other_zone)
    bounds = {name: period.bounds(zone) for name, zone in period.zones.items()}
    unusual = {name: own for name, own in bounds.items() if own != usual}
    starts, ends = zip(usual, *unusual.values(), strict=True)
    widest = [time >= max(start, min(starts)), time < max(ends)]
    if not unusual:
        return widest
    since, until = (
        sa.case(
            {name: sa.literal(own[end], Instant) for name, own in unusual.items()},
            value=table.c.collection,
            else_=sa.literal(usual[end], Instant),
        )
        for end in (0, 1)
    )
    return [*widest, time >= since, time < until]
