"""The keyword arguments that several of the client's methods share. They are the API's fields."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TypedDict

from mien_models.matching.decision import Decision
from mien_service.domain.reasons import Reason
from mien_service.schemas.fields import Point


class FaceOptions(TypedDict, total=False):
    nose: Point | None
    min_face: float | None
    model: str | None


class ProbeOptions(FaceOptions, total=False):
    cues: Sequence[str] | None
    max_fpir: float | None
    require_live: bool


class WatchOptions(TypedDict, total=False):
    door: str | None
    prompts: bool
    recording: bool
    zone: str | None
    min_face: float | None
    max_fpir: float | None
    require_live: bool


class Details(TypedDict, total=False):
    label: str | None
    groups: Sequence[str] | None
    consent: str | None
    expires_at: date | datetime | None
    valid_from: date | datetime | None
    valid_until: date | datetime | None


class Changes(Details, total=False):
    subject: str
    disabled: bool


class Filters(TypedDict, total=False):
    since: date | datetime | None
    until: date | datetime | None
    subject: str | None
    subject_id: str | None
    key_id: str | None
    door: str | None
    search: str | None
    """Words of a name or label."""
    tz: str | None
    """The zone of dates and of the replies' times. Default: the collection's."""


class ResultFilters(Filters, total=False):
    decision: Decision | None
    reason: Reason | None
    failed: bool | None


class TargetOptions(TypedDict, total=False):
    name: str | None
    events: Sequence[str]
    collection: str | None
    door: str | None
    fresh_seconds: float
    send_late: bool


class BrokerOptions(TargetOptions, total=False):
    username: str | None
    password: str | None
    topic: str
    home_assistant: bool
    discovery_prefix: str
