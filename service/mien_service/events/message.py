"""An event as its receiver gets it."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from mien_service.domain.events import PendingEvent, Target


@dataclass(frozen=True)
class Message:
    event: PendingEvent
    fresh_until: datetime
    late: bool

    @classmethod
    def of(cls, event: PendingEvent, target: Target, moment: datetime) -> Self:
        fresh_until = event.created_at + target.freshness
        late = event.type != "test" and (moment >= fresh_until or event.withdrawn)
        return cls(event, min(fresh_until, moment) if late else fresh_until, late)

    @property
    def type(self) -> str:
        """A late event has a type of its own, so that no check for `arrival` passes it."""
        return f"{self.event.type}.late" if self.late else self.event.type

    def is_stale(self, moment: datetime) -> bool:
        """Whether it has become late since it was made, so that it must not leave as it is."""
        return self.type == "arrival" and moment >= self.fresh_until

    @property
    def body(self) -> bytes:
        event = self.event
        data = {
            "id": event.id,
            "subject": event.subject,
            "subject_id": event.subject_id,
            "label": event.label,
            "door": event.door,
            "key_id": event.key_id or None,
            "collection": event.collection,
            "reason": event.reason,
            "fresh_until": _written(self.fresh_until),
        }
        whole = {"type": self.type, "timestamp": _written(event.created_at), "data": data}
        # Receivers that serialise the body again to check its signature expect this spelling.
        return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).encode()


def _written(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")
