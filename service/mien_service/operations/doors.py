"""What a decision leaves behind: an arrival, or a failed attempt and its event."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
from mien_service.errors import Invalid
from mien_service.inference.results import IdentifiedFace
from mien_service.operations.arrivals import record_arrival
from mien_service.operations.call import Call
from mien_service.operations.events import announce_refusal
from mien_service.operations.identifications import remember_attempt
from mien_service.schemas.arrivals import Receipt
from mien_service.schemas.faces import FoundFace


@dataclass(frozen=True)
class DoorLog:
    call: Call
    collection: str
    door: str
    model: str
    threshold: float

    def arrive(self, subject_id: str) -> Receipt:
        return record_arrival(self.call, self.collection, subject_id, self.door)

    def remember(self, found: IdentifiedFace) -> None:
        """For a decision that is not stored as an identification."""
        remember_attempt(
            self.call,
            self.collection,
            self.model,
            self.threshold,
            decision=found.outcome.decision,
            reason=found.outcome.reason,
            ranking=found.ranking,
            face=FoundFace(**vars(found.face)),
            door=self.door,
        )

    def announce(self, found: IdentifiedFace) -> Receipt | None:
        """An arrival for a match, and otherwise an event."""
        if named := found.outcome.named:
            return self.arrive(named.subject_id)
        reason = found.outcome.reason
        kind: Literal["spoof", "unknown"] = "spoof" if reason == "spoof" else "unknown"
        announce_refusal(self.call, kind, self.collection, self.door, reason)
        return None


def log_of_door(call: Call, search: Search, model: str) -> DoorLog | None:
    """None unless the key is a door's."""
    if not call.key.is_door:
        return None
    return DoorLog(call, search.collection, call.key.name, model, threshold(search.max_fpir))


@contextmanager
def noting_no_face(log: DoorLog | None) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        if log and error.code == "no_face":
            remember_attempt(
                log.call, log.collection, log.model, log.threshold, reason="no_face", door=log.door
            )
        raise
