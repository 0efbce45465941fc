"""Long lists, a page at a time."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Record = TypeVar("Record")


@dataclass(frozen=True)
class RecordPage(Generic[Record]):
    items: list[Record]
    next: str | None
    """The cursor of the following page. None on the last one."""
