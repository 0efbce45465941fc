"""What a decision at a door leaves behind: an arrival, or a failed attempt and its event."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mien_service.domain.doors import DoorRecord
from mien_service.domain.reasons import DENIALS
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
    """It takes decisions that have been through `admit`."""

    call: Call
    door: DoorRecord
    model: str
    threshold: float

    def arrive(self, subject_id: str) -> Receipt:
        return record_arrival(self.call, self.door.collection, subject_id, self.door)

    def remember(self, found: IdentifiedFace) -> None:
        """For a decision that is not stored as an identification."""
        remember_attempt(
            self.call,
            self.door.collection,
            self.model,
            found.threshold or self.threshold,
            decision=found.outcome.decision,
            reason=found.outcome.reason,
            ranking=found.ranking,
            face=FoundFace(**vars(found.face)),
            door=self.door.name,
        )

    def announce(self, found: IdentifiedFace) -> Receipt | None:
        """An arrival for a match, and otherwise an event."""
        if named := found.outcome.named:
            return self.arrive(named.subject_id)
        reason = found.outcome.reason
        denied = found.ranking[0].subject_id if reason in DENIALS else None
        announce_refusal(self.call, self.door, reason, denied)
        return None


@contextmanager
def noting_no_face(log: DoorLog | None) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        if log and error.code == "no_face":
            door = log.door
            remember_attempt(
                log.call,
                door.collection,
                log.model,
                log.threshold,
                reason="no_face",
                door=door.name,
            )
        raise
