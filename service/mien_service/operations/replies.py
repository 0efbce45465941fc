"""From stored records to the API's replies."""

from typing import Any, TypeVar

from mien_service.domain.paging import RecordPage
from mien_service.schemas.fields import Page, Reply

Kind = TypeVar("Kind", bound=Reply)


def reply(kind: type[Kind], record: object, **more: Any) -> Kind:
    """Its fields come from `more`, or else from the record's attributes and properties."""
    own = {name: getattr(record, name) for name in kind.model_fields if hasattr(record, name)}
    return kind.model_validate(own | more, from_attributes=True)


def page_of(kind: type[Kind], records: RecordPage[Any]) -> Page[Kind]:
    return Page(items=[reply(kind, record) for record in records.items], next=records.next)
