"""What the service refuses, and why. `code` is stable; `detail` says what to fix."""

from collections.abc import Mapping
from typing import Any


class MienError(Exception):
    def __init__(self, code: str, detail: str, **facts: Any) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.facts = facts

    def __str__(self) -> str:
        return self.detail


class Invalid(MienError):
    """The request or its photo cannot be used."""


class Unauthenticated(MienError):
    """The key is missing, unknown or revoked."""


class Forbidden(MienError):
    """The key may not do this."""


class NotFound(MienError):
    """Nothing that the key may see has this name or id."""


class Conflict(MienError):
    """The request does not fit the present state."""


class Unavailable(MienError):
    """The same request may succeed later."""


def cause_of(fault: Mapping[str, Any]) -> str:
    """Of one of pydantic's errors, in the validator's own words."""
    return str(fault["msg"]).removeprefix("Value error, ")
