"""Whether somebody who was recognised may pass. Every route's match goes through `admit`."""

from dataclasses import replace
from typing import TypeVar

from mien_service.domain.doors import DoorRecord, denial
from mien_service.domain.reasons import DENIALS, Reason
from mien_service.inference.results import Outcome
from mien_service.operations.call import Call
from mien_service.schemas.identifications import Identification, Sighting
from mien_service.storage.tables import now

SEE_THE_DESK = "Please see the front desk."

Seen = TypeVar("Seen", bound=Sighting)


def admit(call: Call, door: DoorRecord | None, outcome: Outcome) -> Outcome:
    """A match that is refused names nobody. Who it was stays first in the ranking."""
    reason = outcome.named and _refusal(call, door, outcome.named.subject_id)
    if not reason:
        return outcome
    advice = SEE_THE_DESK if reason in DENIALS else None
    return replace(outcome, decision="unknown", named=None, reason=reason, advice=advice)


def hide_refused(call: Call, answer: Identification) -> Identification:
    """No candidates for a refused face, and for any other none who is disabled or out of date."""
    answer = _hide_refused(call, answer)
    if answer.faces is None:
        return answer
    return answer.model_copy(update={"faces": [_hide_refused(call, one) for one in answer.faces]})


def _hide_refused(call: Call, seen: Seen) -> Seen:
    matches = seen.matches or []
    listed = [] if seen.reason in DENIALS else matches
    listed = [each for each in listed if not _refusal(call, None, each.subject_id)]
    if len(listed) == len(matches):
        return seen
    ranked = [each.model_copy(update={"rank": rank}) for rank, each in enumerate(listed, 1)]
    return seen.model_copy(update={"matches": ranked})


def _refusal(call: Call, door: DoorRecord | None, subject_id: str) -> Reason | None:
    cache = call.service.cache
    snapshot = cache.last()
    standing = cache.standings.of(subject_id, snapshot.head)
    if standing is None:
        return "no_one_close"
    door = door and snapshot.doors.get(door.id, door)  # A clip can outlast a change of rules.
    return denial(standing, door, now(), snapshot.settings_of(standing.collection).zone)
