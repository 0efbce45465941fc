"""Collections and their settings."""

from functools import cache
from typing import Annotated, TypeAlias
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from mien_models.matching.decision import DEFAULT_MAX_FPIR
from mien_service.domain.collections import CollectionRecord, machine_zone
from mien_service.schemas.fields import Id, Reply, Share, StrictRequest

_zones = cache(available_timezones)


def _known_zone(name: str) -> str:
    if name not in _zones() or name == "localtime":
        raise ValueError(f"{name!r} is not a time zone. Give one such as Europe/London or UTC")
    return name


TimeZone: TypeAlias = Annotated[Id, AfterValidator(_known_zone), Field(examples=["Europe/London"])]


class CollectionSettings(StrictRequest):
    """Only the fields given are changed."""

    max_fpir: Share = DEFAULT_MAX_FPIR
    """The share of strangers that may be named."""
    keep_results_hours: float = Field(
        default=CollectionRecord.keep_results_hours, ge=0, le=24 * 3660
    )
    """How long results are kept. With 0 none is stored, and no arrival either."""
    keep_arrivals_days: float = Field(default=CollectionRecord.keep_arrivals_days, ge=0, le=3660)
    """How long arrivals are kept. With 0 none is stored."""
    cooldown_seconds: float = Field(default=CollectionRecord.cooldown_seconds, ge=0, le=86_400)
    """For this long after an arrival, the same person at the same door makes no other."""
    time_zone: TimeZone = Field(default_factory=machine_zone)
    """Rules, dates without an offset and attendance are read in it. At first, the server's."""


class Collection(Reply):
    name: str = Field(examples=["default"])
    max_fpir: float
    keep_results_hours: float
    keep_arrivals_days: float
    cooldown_seconds: float
    time_zone: str = Field(examples=["Europe/London"])
    subjects: int
