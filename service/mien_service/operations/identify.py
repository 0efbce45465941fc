"""Who is this?"""

from asyncio import to_thread
from dataclasses import replace
from functools import partial

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
from mien_service.domain.doors import DoorRecord
from mien_service.inference.jobs import Identify
from mien_service.inference.results import IdentifiedFace
from mien_service.operations.admission import admit, hide_refused
from mien_service.operations.call import Call
from mien_service.operations.door_log import DoorLog, noting_no_face
from mien_service.operations.identifications import as_shown_to, remember
from mien_service.operations.own_doors import door_of_key
from mien_service.operations.probes import count_try, cues_of, liveness_of, max_fpir_of, probe_of
from mien_service.schemas.arrivals import Receipt
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.identifications import (
    Candidate,
    Identification,
    IdentifyRequest,
    Sighting,
)
from mien_service.storage.tables import new_id, now
from mien_service.storage.versions import StoredVersion


def identify(call: Call, request: IdentifyRequest) -> Identification:
    call = call.renewed()
    door = door_of_key(call, call.collection(request.collection))
    with call.worker(request.model) as worker:
        job, model = _job(call, request, worker.version), worker.version.name
        logged = None if request.trial else door
        log = DoorLog(call, logged, model, threshold(job.search.max_fpir)) if logged else None
        with noting_no_face(log):
            found = worker.run(job)
    return _answer(call.renewed(), job, model, found, door, log)


async def identify_in_loop(call: Call, request: IdentifyRequest) -> Identification:
    """The same, with a thread only for steps that may wait for the database."""
    cache = call.service.cache
    if call.key.is_door or request.model or not cache.if_fresh():
        return await to_thread(identify, call, request)
    with call.worker(None) as worker:
        job = _job(call, request, worker.version)
        found = await worker.run_in_loop(job)
    answer = partial(_answer, call, job, worker.version.name, found)
    ranked = (subject.subject_id for face in found for subject in face.ranking)
    return answer() if cache.standings.has(ranked, cache.last().head) else await to_thread(answer)


def _job(call: Call, request: IdentifyRequest, version: StoredVersion) -> Identify:
    snapshot, collection = call.service.cache.current(), call.collection(request.collection)
    max_fpir = max_fpir_of(request.max_fpir, snapshot.settings_of(collection))
    search = Search(collection, max_fpir, cues_of(request, version), request.top)
    liveness = liveness_of(call, request.require_live)
    return Identify(probe_of(request), search, snapshot.head, request.all_faces, liveness)


def _answer(
    call: Call,
    job: Identify,
    model: str,
    found: list[IdentifiedFace],
    door: DoorRecord | None = None,
    log: DoorLog | None = None,
) -> Identification:
    found = [replace(each, outcome=admit(call, door, each.outcome)) for each in found]
    for each in found:
        if each.tried:
            count_try(call, each.tried)
    sightings = [_sighting(each, log.announce(each) if log else None) for each in found]
    answer = Identification(
        **dict(sightings[0]),
        id=new_id(),
        model=model,
        collection=job.search.collection,
        created_at=now(),
        threshold=found[0].threshold or threshold(job.search.max_fpir),
        faces=sightings if job.all_faces else None,
    )
    remember(call, answer, log.door.name if log else None)
    return as_shown_to(call, hide_refused(call, answer))


def _sighting(found: IdentifiedFace, arrival: Receipt | None) -> Sighting:
    outcome, named = found.outcome, found.outcome.named
    return Sighting(
        decision=outcome.decision,
        reason=outcome.reason,
        advice=outcome.advice,
        subject=named.subject if named else None,
        subject_id=named.subject_id if named else None,
        label=named.label if named else None,
        matches=[Candidate(rank=n, **vars(each)) for n, each in enumerate(found.ranking, 1)],
        face=FoundFace(**vars(found.face)),
        arrival=arrival,
    )
