"""The messages of the /watch WebSocket. A binary message is a frame; these are the text ones."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, FiniteFloat, field_validator

from mien_models.bundle.kinds import Liveness
from mien_models.challenge.prompts import Prompt
from mien_service.domain.cameras import CameraFault
from mien_service.domain.reasons import Reason
from mien_service.schemas.fields import Name, Reply, Request, Share, Slug, StrictRequest

SUBPROTOCOL = "mien"
KEY_SUBPROTOCOL = "key."
"""A browser cannot set headers, so it offers this, followed by its percent-encoded key."""
MAX_FRAME_BYTES = 8 * 2**20

State: TypeAlias = Literal["pending", "match", "unknown"]


class WatchQuery(Request):
    collection: Slug | None = None
    """Default: the key's collection, or `default`."""
    door: Name | None = None
    """Default: the key's door."""
    max_fpir: Share | None = None
    """The share of strangers' visits that may be named. It can only lower the collection's."""
    min_face: FiniteFloat | None = Field(default=None, ge=20, le=20_000)
    """The narrowest face to follow. Default: 40 pixels, or 1/32 of the longer side if more."""
    require_live: bool = False
    """Turn the liveness check on, for a key that has it off."""
    prompts: bool = False
    """The client shows each face's `prompt`, so a doubtful face is challenged, not refused."""
    recording: bool = False
    """The frames are a file's, so they say nothing of the door's camera."""
    zone: tuple[float, float, float, float] | None = None
    """Where faces are followed, as `left,top,right,bottom` in shares of the frame."""

    @field_validator("zone", mode="before")
    @classmethod
    def _read_zone(cls, text: str) -> tuple[float, float, float, float]:
        with suppress(ValueError):
            left, top, right, bottom = map(float, text.split(","))
            if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
                return left, top, right, bottom
        raise ValueError("give left,top,right,bottom from 0 to 1, such as 0.2,0,0.8,1")


class FrameTime(StrictRequest):
    """When the next frame was taken. Without it, a frame counts as taken when it comes."""

    type: Literal["time"] = "time"
    seconds: FiniteFloat
    """From any origin."""


class EndVisits(StrictRequest):
    """Everybody has gone, as at the end of a file."""

    type: Literal["end"] = "end"


class FaultReport(StrictRequest):
    """Sent in place of frames while the camera gives none that can be used."""

    type: Literal["fault"] = "fault"
    fault: CameraFault


ClientMessage: TypeAlias = Annotated[
    FrameTime | EndVisits | FaultReport, Field(discriminator="type")
]


class FollowedFace(Reply):
    visit: int
    """Visits count from 1 on each connection."""
    box: tuple[int, int, int, int]
    """Left, top, right and bottom."""
    state: State
    """`unknown` can still become `match` while the person stays."""
    subject: str | None
    label: str | None
    liveness: Liveness | None
    reason: Reason | None
    advice: str | None
    """A sentence to show to the person."""
    prompt: Prompt | None = None
    """What to ask of the person now, with `prompts=true`."""


class Refusal(Reply):
    code: str
    detail: str


class FrameMessage(Reply):
    """The answer to every frame, after any arrival that the frame brought."""

    type: Literal["frame"] = "frame"
    faces: list[FollowedFace]
    door: str | None = None
    """The door's name now. Null if the frame was skipped."""
    error: Refusal | None = None
    """Why this frame was skipped. The connection stays open."""


class ArrivalMessage(Reply):
    """Sent once a visit, when the arrival is on disk."""

    type: Literal["arrival"] = "arrival"
    visit: int
    id: str
    subject: str
    subject_id: str
    label: str | None
    collection: str
    door: str
    time: datetime
    liveness: Liveness | None
    repeat: bool
    """The person had arrived already, within the collection's cooldown."""
    stored: bool
    """False if the database did not take the arrival in time. It is then written later."""


class EndedMessage(Reply):
    """The answer to `end`."""

    type: Literal["ended"] = "ended"


class ErrorMessage(Refusal):
    """The service closes the connection after it."""

    type: Literal["error"] = "error"


ServerMessage: TypeAlias = Annotated[
    FrameMessage | ArrivalMessage | EndedMessage | ErrorMessage, Field(discriminator="type")
]
