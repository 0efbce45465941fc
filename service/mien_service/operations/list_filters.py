"""The filters that lists of arrivals and of results share."""

from datetime import UTC
from zoneinfo import ZoneInfo

from mien_service.domain.periods import Period
from mien_service.errors import Invalid
from mien_service.operations.call import Call
from mien_service.schemas.arrivals import ActivityQuery

MOST_SEARCHED = 1000


def period_of(call: Call, query: ActivityQuery) -> Period:
    """Each collection has its own time zone, unless the query gives one for all."""
    collection, snapshot = call.reach(query.collection), call.service.cache.refresh()
    if query.tz:
        period = Period(query.since, query.until, {}, ZoneInfo(query.tz))
    elif collection:
        period = Period(query.since, query.until, {}, snapshot.settings_of(collection).zone)
    else:
        zones = {name: own.zone for name, own in snapshot.collections.items()}
        period = Period(query.since, query.until, zones, next(iter(zones.values()), UTC))
    since, until = period.bounds(period.other_zone)
    if until < since:
        raise Invalid("invalid_request", "The period ends before it begins. Check its two dates.")
    return period


def people_searched(call: Call, query: ActivityQuery) -> list[str] | None:
    """The ids of those whose name or label holds the words of `search`, if it is given."""
    if query.search is None:
        return None
    collection, found = call.reach(query.collection), list[str]()
    for name in [collection] if collection else call.service.cache.current().collections:
        page, _ = call.service.directory.page(name, search=query.search, limit=MOST_SEARCHED + 1)
        found += page.items
    if len(found) > MOST_SEARCHED:
        detail = f"Over {MOST_SEARCHED:,} people have such a name. Give more of it."
        raise Invalid("invalid_request", detail)
    return found
