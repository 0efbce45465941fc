"""Doors, their rules and their collections' settings: `client.doors`."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import TypedDict, Unpack

from pydantic_core import to_jsonable_python

from mien_service.client.connection import Connection, given, path_of
from mien_service.domain.doors import Direction
from mien_service.schemas.collections import Collection
from mien_service.schemas.doors import Door, DoorAccess, DoorRule, Group
from mien_service.schemas.fields import DEFAULT_COLLECTION, Page


class DoorSettings(TypedDict, total=False):
    direction: Direction | None
    allow: Sequence[DoorRule | Mapping[str, object]] | None


class Doors:
    """Iterating over it lists the doors."""

    def __init__(self, connection: Connection, collection: str | None) -> None:
        self._connection = connection
        self._collection = collection

    def __iter__(self) -> Iterator[Door]:
        return self._connection.pages(Page[Door], "/doors", collection=self._collection)

    def add(self, name: str, **settings: Unpack[DoorSettings]) -> Door:
        body = {"name": name, "collection": self._collection, **settings}
        return self._connection.ask(Door, "POST", "/doors", json=to_jsonable_python(body))

    def change(
        self, door_id: str, name: str | None = None, **settings: Unpack[DoorSettings]
    ) -> Door:
        body = to_jsonable_python({**given(name=name), **settings})
        return self._connection.ask(Door, "PATCH", path_of("doors", door_id), json=body)

    def remove(self, door_id: str) -> None:
        self._connection.send("DELETE", path_of("doors", door_id))

    def check(self, subject_id: str, at: datetime | None = None) -> list[DoorAccess]:
        """Whether the subject may use each door of their collection, and why not."""
        path = path_of("subjects", subject_id, "doors")
        return self._connection.ask(Page[DoorAccess], "GET", path, params=given(at=at)).items

    def groups(self) -> Iterator[Group]:
        return self._connection.pages(Page[Group], "/groups", collection=self._collection)

    def set_time_zone(self, zone: str) -> Collection:
        path = path_of("collections", self._collection or DEFAULT_COLLECTION)
        return self._connection.ask(Collection, "PUT", path, json={"time_zone": zone})
