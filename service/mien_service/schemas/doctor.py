"""What is wrong with an installation."""

from typing import Literal, TypeAlias

from pydantic import Field

from mien_service.schemas.fields import Reply

Check: TypeAlias = Literal[
    "model", "doors", "cameras", "targets", "encryption", "backup", "disk", "clock"
]
Level: TypeAlias = Literal["problem", "warning", "ok"]


class Finding(Reply):
    check: Check
    level: Level
    """A `problem` stops something from working now. A `warning` is a risk."""
    detail: str = Field(examples=["No backup has been taken."])
    advice: str | None = Field(examples=["Run `mien backup FILE`."])
    """What to do about it. Null if it is `ok`."""
