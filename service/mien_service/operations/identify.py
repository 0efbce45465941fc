"""Who is this?"""

from datetime import timedelta

from mien_models.matching.decision import decide, threshold
from mien_service.inference.gallery.search import Search
from mien_service.inference.jobs import Identify
from mien_service.operations.call import Call
from mien_service.operations.identifications import as_shown_to
from mien_service.operations.probes import cues_of, max_fpir_of, upload_of
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.identifications import (
    Candidate,
    Identification,
    IdentifyRequest,
    Sighting,
)
from mien_service.storage.identifications import Result
from mien_service.storage.tables import new_id, now


def identify(call: Call, request: IdentifyRequest) -> Identification:
    collection = call.collection(request.collection)
    with call.worker(request.model) as worker:
        snapshot = call.service.cache.current()
        settings = snapshot.settings_of(collection)
        max_fpir = max_fpir_of(request, settings)
        cues = cues_of(request, worker.version)
        search = Search(collection, snapshot.head, threshold(max_fpir), cues, request.top)
        found = worker.run(Identify(upload_of(request, request.image), search, request.all_faces))
    sightings = [_sighting(face, ranking, max_fpir, request.top) for face, ranking in found]
    answer = Identification(
        **dict(sightings[0]),
        id=new_id(),
        model=worker.version.name,
        collection=collection,
        created_at=now(),
        threshold=search.threshold,
        faces=sightings if request.all_faces else None,
    )
    lifetime = timedelta(hours=settings.keep_results_hours)
    call.service.results.add(Result(answer, call.key.id, lifetime))
    return as_shown_to(call, answer)


def _sighting(face: FoundFace, ranking: list[Candidate], max_fpir: float, top: int) -> Sighting:
    decision = decide([candidate.score for candidate in ranking], max_fpir)
    named = ranking[0] if decision == "match" else None
    return Sighting(
        decision=decision,
        subject=named.subject if named else None,
        subject_id=named.subject_id if named else None,
        label=named.label if named else None,
        matches=ranking[:top],
        face=face,
    )
