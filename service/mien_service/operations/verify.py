"""Is this who they say they are?"""

from dataclasses import replace

from mien_models.matching.decision import threshold
from mien_models.matching.search import RankedSubject, Search
from mien_service.domain.doors import DoorRecord
from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Conflict, Forbidden, NotFound
from mien_service.inference.jobs import Compare, Upload
from mien_service.inference.results import IdentifiedFace
from mien_service.operations.admission import admit
from mien_service.operations.call import Call
from mien_service.operations.door_log import DoorLog, noting_no_face
from mien_service.operations.faces import read_face
from mien_service.operations.own_doors import door_of_key
from mien_service.operations.probes import count_try, cues_of, liveness_of, max_fpir_of, probe_of
from mien_service.operations.subjects import find_subject
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.identifications import Verification, VerifyRequest
from mien_service.storage import templates


def verify(call: Call, request: VerifyRequest) -> Verification:
    call = call.renewed()
    collection = call.collection(request.collection)
    max_fpir = max_fpir_of(request.max_fpir, call.service.cache.current().settings_of(collection))
    door = _door_of_claim(call, request, collection)
    with call.worker(request.model) as worker:
        model = worker.version.name
        subject, against = _claim(call, request, collection, model)
        search = Search(collection, max_fpir, cues_of(request, worker.version))
        log = DoorLog(call, door, model, threshold(max_fpir)) if door else None
        claimed = subject.subject_id if subject else None
        liveness = liveness_of(call, request.require_live, claimed=claimed)
        with noting_no_face(log):
            compared = worker.run(Compare(probe_of(request), against, search, liveness))
    call, found = call.renewed(), compared.probe
    if subject:
        found = _about(found, subject)
        found = replace(found, outcome=admit(call, door, found.outcome))
        if found.tried:
            count_try(call, found.tried)
    outcome, other_face = found.outcome, compared.other_face
    answer = Verification(
        model=model,
        decision=outcome.decision,
        reason=outcome.reason,
        advice=outcome.advice,
        subject=subject.subject if subject and outcome.named else None,
        face=FoundFace(**vars(found.face)),
        other_face=FoundFace(**vars(other_face)) if other_face else None,
    )
    if log:
        answer.arrival = log.announce(found)
        if not outcome.named:
            log.remember(found)
    if not call.key.decision_only:
        answer.threshold = found.threshold or threshold(max_fpir)
        for match in found.ranking if subject is None or subject.nameable else ():
            answer.score, answer.cues = match.score, match.cues
    return answer


def _door_of_claim(call: Call, request: VerifyRequest, collection: str) -> DoorRecord | None:
    """Two photos say nothing of who is at a door."""
    door = door_of_key(call, collection)
    if request.other_image is None:
        return door
    if door and door.allow is not None:
        detail = f"{door.name} admits only some people, so its key cannot compare two photos."
        raise Forbidden("wrong_door", f"{detail} Give `subject`, or use another key.")
    return None


def _claim(
    call: Call, request: VerifyRequest, collection: str, model: str
) -> tuple[SubjectRecord | None, Upload | list[bytes]]:
    """The subject who is claimed, if any, and what to compare the probe with."""
    if request.other_image is not None:
        return None, Upload(
            "other_image", request.other_image, request.other_hint, request.min_face
        )
    try:
        return _enrolled(call, request, collection, model)
    except (NotFound, Conflict):
        if not (call.key.decision_only and request.subject):
            raise
        return None, []  # Such a key must not learn who is enrolled.


def _enrolled(
    call: Call, request: VerifyRequest, collection: str, model: str
) -> tuple[SubjectRecord, list[bytes]]:
    name = request.subject or read_face(call, str(request.face_id), collection).subject
    subject = find_subject(call, name, collection)
    with call.service.database.read() as connection:
        if request.face_id is not None:
            known = templates.of_face(connection, model, request.face_id)
        else:
            known = templates.of_subject(connection, model, subject.subject_id)
    if subject.nameable and not known:
        raise Conflict("no_photos", f"The subject has no photo that {model} has read. Enrol one.")
    return subject, known


def _about(found: IdentifiedFace, subject: SubjectRecord) -> IdentifiedFace:
    """The worker is given templates, and does not know whose they are."""
    naming = subject.subject_id, subject.subject, subject.label
    ranking = [RankedSubject(*naming, each.score, each.cues) for each in found.ranking]
    outcome = replace(found.outcome, named=ranking[0] if found.outcome.named else None)
    return replace(found, outcome=outcome, ranking=ranking)
