"""Who came, for how long, and who is still inside."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, Unpack

from mien_service.client.connection import Connection, given, path_of
from mien_service.client.options import Filters
from mien_service.domain.doors import Direction
from mien_service.schemas.arrivals import Arrival, Attendance, Presence
from mien_service.schemas.fields import Page


class Activity:
    """A part of `Client`."""

    _connection: Connection
    collection: str | None

    def arrivals(
        self, *, include_struck: bool = False, **filters: Unpack[Filters]
    ) -> Iterator[Arrival]:
        """Newest first."""
        query = {"include_struck": include_struck, "collection": self.collection, **filters}
        return self._connection.pages(Page[Arrival], "/arrivals", **query)

    def attendance(self, **filters: Unpack[Filters]) -> Iterator[Attendance]:
        """Each person's stays and hours on each local day."""
        page = Page[Attendance]
        return self._connection.pages(page, "/attendance", collection=self.collection, **filters)

    def presence(self) -> Iterator[Presence]:
        """Everybody who has come in and has not gone out since."""
        return self._connection.pages(Page[Presence], "/presence", collection=self.collection)

    def spreadsheet(
        self, what: Literal["arrivals", "attendance", "presence"], **filters: Unpack[Filters]
    ) -> bytes:
        """The whole list as CSV. The download is audited."""
        query = given(format="csv", collection=self.collection, **filters)
        return self._connection.send("GET", path_of(what), params=query).content

    def add_entry(
        self,
        subject: str,
        direction: Direction | None,
        reason: str,
        time: datetime | str | None = None,
    ) -> Arrival:
        """Record an entry or an exit that no door saw. `time` is by default now."""
        body = given(subject=subject, direction=direction, reason=reason, time=time)
        body |= given(collection=self.collection)
        return self._connection.ask(Arrival, "POST", "/arrivals", json=body)

    def strike_entry(self, arrival_id: str, reason: str) -> Arrival:
        """The arrival stays on record, and no longer counts."""
        path = path_of("arrivals", arrival_id, "strike")
        return self._connection.ask(Arrival, "POST", path, json={"reason": reason})
