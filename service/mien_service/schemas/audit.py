"""The audit log."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from mien_service.schemas.fields import EndOfPeriod, Id, Moment, Name, PageQuery, Reply, Slug


class AuditQuery(PageQuery):
    since: Moment | None = None
    """UTC, unless it has an offset."""
    until: Annotated[Moment, EndOfPeriod] | None = None
    """A date alone includes that day."""
    key_id: Id | None = None
    action: Slug | None = None
    target: Id | None = None
    subject: Name | None = None
    """Only entries about whoever has exactly this name now, in any collection."""
    subject_id: Id | None = None
    """Only entries about this subject, even if they have been erased."""


class AuditEntry(Reply):
    created_at: datetime
    key_id: str
    """`local` for a command on the server, and for the service's own work."""
    key_name: str | None
    action: str = Field(examples=["subject.change"])
    target: str
    """The id of what was touched. Never a person's name."""
    collection: str | None
    """Where the target is, if it is a subject who is still enrolled."""
    fields: list[str] = Field(examples=[["consent", "valid_until"]])
    """What a change touched. The values are not kept."""
    request_id: str | None


class AuditChoices(Reply):
    """What the log can be filtered by."""

    actions: list[str]
    keys: dict[str, str]
    """Their names, by id."""
