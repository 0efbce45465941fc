"""Who is this?"""

from dataclasses import replace

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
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


def identify(call: Call, request: IdentifyRequest) -> Identification:
    collection = call.collection(request.collection)
    door = door_of_key(call, collection)
    with call.worker(request.model) as worker:
        snapshot = call.service.cache.current()
        settings = snapshot.settings_of(collection)
        max_fpir = max_fpir_of(request.max_fpir, settings)
        cues = cues_of(request, worker.version)
        search = Search(collection, max_fpir, cues, request.top)
        liveness = liveness_of(call, request.require_live)
        log = (
            DoorLog(call, door, worker.version.name, threshold(max_fpir))
            if door and not request.trial
            else None
        )
        with noting_no_face(log):
            job = Identify(probe_of(request), search, snapshot.head, request.all_faces, liveness)
            found = worker.run(job)
    found = [replace(each, outcome=admit(call, door, each.outcome)) for each in found]
    for each in found:
        if each.tried:
            count_try(call, each.tried)
    sightings = [_sighting(each, log.announce(each) if log else None) for each in found]
    answer = Identification(
        **dict(sightings[0]),
        id=new_id(),
        model=worker.version.name,
        collection=collection,
        created_at=now(),
        threshold=threshold(max_fpir),
        faces=sightings if request.all_faces else None,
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
