"""Reading a list's `since` and `until` in local time."""

from datetime import UTC
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from mien_service.domain.periods import Period
from mien_service.errors import Invalid
from mien_service.schemas.arrivals import PeriodQuery
from mien_service.storage import collections


def period_of(connection: sa.Connection, query: PeriodQuery, collection: str | None) -> Period:
    """Each collection has its own time zone, unless the query gives one for all."""
    if query.tz:
        period = Period(query.since, query.until, {}, ZoneInfo(query.tz))
    elif collection:
        zone = collections.settings_of(connection, collection).zone
        period = Period(query.since, query.until, {}, zone)
    else:
        zones = {name: own.zone for name, own in collections.every(connection).items()}
        period = Period(query.since, query.until, zones, UTC)
    since, until = period.bounds(period.other_zone)
    if until < since:
        raise Invalid("invalid_request", "The period ends before it begins. Check its two dates.")
    return period
