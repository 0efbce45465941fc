"""Choosing the rows of a period."""

from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.periods import EARLIEST, Period
from mien_service.storage.tables import Instant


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
