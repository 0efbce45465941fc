"""API keys."""

from datetime import datetime
from typing import Annotated, Self, TypeAlias

from pydantic import Field, model_validator

from mien_service.domain.keys import MAX_DOORS, Challenge, Scope
from mien_service.schemas.fields import (
    CommaSeparated,
    Id,
    LocalEnd,
    Name,
    Reply,
    Slug,
    StrictRequest,
)

DoorIds: TypeAlias = Annotated[list[Id], CommaSeparated, Field(max_length=MAX_DOORS)]


class NewKey(StrictRequest):
    name: Name = Field(examples=["Front door"])
    scopes: Annotated[list[Scope], CommaSeparated] = Field(default=["identify"], min_length=1)
    """`admin` includes the others."""
    collection: Slug | None = None
    """The only collection that the key may touch. With `door_id`, it is the door's."""
    door_id: Id | None = None
    """Its door. Without it, a key whose only scope is `identify` gets a door of its own name."""
    other_door_ids: DoorIds = Field(default=[])
    """Further doors that it may name on `/watch`."""
    decision_only: bool | None = None
    """Answers to this key have no `matches` and no scores. Default: on with `door_id`."""
    require_live: bool | None = None
    """Only a live face is a match. Default: on for a door's key, and for any key on `/watch`."""
    allow_unsure: bool = False
    """Under `require_live`, a face that cannot be judged may match too. A spoof never does."""
    challenge: Challenge = "when_unsure"
    """When a client that can show prompts asks the person to move."""
    expires_at: LocalEnd | None = None
    """The key stops working then. A date alone includes that day, in its collection's zone."""

    @model_validator(mode="after")
    def _has_a_first_door(self) -> Self:
        if self.other_door_ids and self.door_id is None:
            raise ValueError("other_door_ids needs a door_id")
        return self


class KeyChange(StrictRequest):
    """Only the fields given are changed."""

    name: Name | None = None
    door_id: Id | None = None
    other_door_ids: DoorIds = Field(default=[])
    decision_only: bool | None = None
    require_live: bool | None = None
    allow_unsure: bool | None = None
    challenge: Challenge | None = None
    expires_at: LocalEnd | None = None
    """Null for a key that never expires."""


class Key(Reply):
    id: str
    name: str = Field(examples=["Front door"])
    scopes: list[Scope]
    collection: str | None
    decision_only: bool
    is_door: bool
    """Its matches are arrivals."""
    door_id: str | None
    door: str | None = Field(examples=["Front door"])
    """The name of that door."""
    other_door_ids: list[str]
    require_live: bool
    watch_requires_live: bool
    """True unless an administrator has turned `require_live` off."""
    allow_unsure: bool
    challenge: Challenge
    created_at: datetime
    last_seen_at: datetime | None
    """Use on another replica can take a minute to show."""
    expires_at: datetime | None
    revoked_at: datetime | None
    notice: str | None
    """Says so if the key asks for live faces and the active version cannot tell."""


class IssuedKey(Key):
    key: str
    """The secret. It is shown only here."""
