"""The time that a list covers, which differs between collections if it names no offset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo

EARLIEST, LATEST = datetime(1969, 1, 1, tzinfo=UTC), datetime(9999, 7, 1, tzinfo=UTC)
"""The ends of an open period. They lie beyond any time that a request may give."""


def in_utc(moment: datetime, zone: tzinfo = UTC) -> datetime:
    """`zone` is that of a time which names none."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


@dataclass(frozen=True)
class Period:
    since: datetime | None = None
    until: datetime | None = None
    zones: Mapping[str, tzinfo] = field(default_factory=dict)
    """By collection."""
    other_zone: tzinfo = UTC

    def zone_of(self, collection: str) -> tzinfo:
        return self.zones.get(collection, self.other_zone)

    @property
    def common_zone(self) -> str | None:
        """Its name, unless the collections differ."""
        return str(self.other_zone) if {*self.zones.values()} <= {self.other_zone} else None

    def bounds(self, zone: tzinfo) -> tuple[datetime, datetime]:
        """Its first instant, and the first after it."""
        return in_utc(self.since or EARLIEST, zone), in_utc(self.until or LATEST, zone)
