"""Who is this?"""

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
from mien_service.inference.jobs import Identify
from mien_service.inference.results import IdentifiedFace
from mien_service.operations.call import Call
from mien_service.operations.identifications import as_shown_to, remember
from mien_service.operations.probes import cues_of, max_fpir_of, upload_of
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
    with call.worker(request.model) as worker:
        snapshot = call.service.cache.current()
        settings = snapshot.settings_of(collection)
        max_fpir = max_fpir_of(request, settings)
        cues = cues_of(request, worker.version)
        search = Search(collection, max_fpir, cues, request.top)
        upload = upload_of(request, request.image)
        found = worker.run(Identify(upload, search, snapshot.head, request.all_faces))
    sightings = list(map(_sighting, found))
    answer = Identification(
        **dict(sightings[0]),
        id=new_id(),
        model=worker.version.name,
        collection=collection,
        created_at=now(),
        threshold=threshold(max_fpir),
        faces=sightings if request.all_faces else None,
    )
    if settings.retention:
        remember(call, answer)
    return as_shown_to(call, answer)


def _sighting(found: IdentifiedFace) -> Sighting:
    verdict, named = found.verdict, found.verdict.named
    return Sighting(
        decision=verdict.decision,
        subject=named.subject if named else None,
        subject_id=named.subject_id if named else None,
        label=named.label if named else None,
        matches=[Candidate(rank=n, **vars(each)) for n, each in enumerate(verdict.ranking, 1)],
        face=FoundFace(**vars(found.face)),
    )
