"""Who came before: the stored results, as each key may see them."""

import time
from collections.abc import Sequence
from dataclasses import fields

from mien_models.matching.decision import Decision
from mien_models.matching.search import RankedSubject
from mien_service.domain.reasons import Reason
from mien_service.domain.results import (
    NO_FACE,
    CandidateRecord,
    DecisionRecord,
    ResultFilter,
    ResultRecord,
)
from mien_service.errors import NotFound
from mien_service.operations.admission import hide_refused
from mien_service.operations.call import Call
from mien_service.operations.list_filters import people_searched, period_of
from mien_service.operations.replies import reply
from mien_service.schemas.arrivals import LocalPage, Receipt
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.identifications import (
    Candidate,
    Identification,
    IdentificationEntry,
    IdentificationQuery,
    Sighting,
)
from mien_service.storage import identifications, result_queue
from mien_service.storage.tables import new_id, now

REPLICA_DELAY = 5 * result_queue.DELAY
"""Seconds that a result is waited for, in case another replica is about to write it."""


class _StoredFace(FoundFace):
    """With the parts of an answer that no list filters by."""

    advice: str | None = None
    arrival: Receipt | None = None


def remember(call: Call, answer: Identification, door: str | None = None) -> None:
    """Queue the answer for the database, without its names."""
    assert answer.threshold is not None
    faces = [
        DecisionRecord(
            seen.decision,
            seen.subject_id,
            _StoredFace(
                **dict(seen.face), advice=seen.advice, arrival=seen.arrival
            ).model_dump_json(exclude_none=True),
            _candidates(seen.matches or []),
            seen.reason,
        )
        for seen in answer.faces or [answer]
    ]
    record = ResultRecord(
        id=answer.id,
        model=answer.model,
        collection=answer.collection,
        created_at=answer.created_at,
        threshold=answer.threshold,
        key_id=call.key.id,
        all_faces=answer.faces is not None,
        faces=faces,
        door=door,
    )
    _queue(call, record)


def remember_attempt(
    call: Call,
    collection: str,
    model: str,
    threshold: float,
    *,
    decision: Decision = "unknown",
    reason: Reason | None,
    ranking: Sequence[RankedSubject] = (),
    face: FoundFace | None = None,
    door: str | None = None,
) -> None:
    """The same for an attempt that is not answered with an `Identification`."""
    named = ranking[0].subject_id if decision == "match" else None
    geometry = face.model_dump_json() if face else NO_FACE
    faces = [DecisionRecord(decision, named, geometry, _candidates(ranking), reason)]
    record = ResultRecord(
        new_id(), model, collection, now(), threshold, call.key.id, False, faces, door
    )
    _queue(call, record)


def read_identification(call: Call, result_id: str, collection: str | None) -> Identification:
    owner, collection = None if call.may("admin") else call.key.id, call.reach(collection)
    call.service.results.flush_unless_full()
    deadline = time.monotonic() + REPLICA_DELAY
    while True:
        with call.service.database.read() as connection:
            if record := identifications.read(connection, result_id, collection, owner):
                answer = _answer(record)
                break
        if time.monotonic() > deadline:
            call.service.results.flush()  # On a full disk the result may exist, unwritten.
            detail = "This key has no such result, or it has expired."
            raise NotFound("unknown_identification", detail)
        time.sleep(result_queue.DELAY / 2)
    return as_shown_to(call, answer if owner is None else hide_refused(call, answer))


def list_identifications(call: Call, query: IdentificationQuery) -> LocalPage[IdentificationEntry]:
    given = query.model_dump(include={field.name for field in fields(ResultFilter)})
    given["collection"] = call.reach(query.collection)
    period = period_of(call, query)
    wanted = ResultFilter(**given, period=period, among=people_searched(call, query))
    call.service.results.flush_unless_full()
    with call.service.database.read() as connection:
        found = identifications.page(connection, wanted, query.after, query.limit)
    items = [
        reply(
            IdentificationEntry,
            one,
            created_at=one.created_at.astimezone(period.zone_of(one.collection)),
        )
        for one in found.items
    ]
    return LocalPage(items=items, next=found.next, time_zone=period.common_zone)


def as_shown_to(call: Call, answer: Identification) -> Identification:
    if not call.key.decision_only:
        return answer
    faces = answer.faces and [seen.model_copy(update={"matches": None}) for seen in answer.faces]
    return answer.model_copy(update={"matches": None, "threshold": None, "faces": faces})


def _candidates(ranking: Sequence[Candidate | RankedSubject]) -> list[CandidateRecord]:
    return [
        CandidateRecord(rank, each.subject_id, each.score, each.cues)
        for rank, each in enumerate(ranking, 1)
    ]


def _queue(call: Call, record: ResultRecord) -> None:
    if call.service.cache.last().settings_of(record.collection).retention:
        call.service.results.add(record)


def _sighting(seen: DecisionRecord) -> Sighting:
    stored = _StoredFace.model_validate_json(seen.face)
    face = reply(FoundFace, stored)
    return reply(Sighting, seen, face=face, advice=stored.advice, arrival=stored.arrival)


def _answer(record: ResultRecord) -> Identification:
    if record.faces[0].face == NO_FACE:
        raise NotFound("unknown_identification", "This attempt had no face, and so no answer.")
    faces = list(map(_sighting, record.faces))
    return reply(
        Identification, record, **dict(faces[0]), faces=faces if record.all_faces else None
    )
