"""Is this who they say they are?"""

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
from mien_service.errors import Conflict
from mien_service.inference.jobs import Compare, Upload
from mien_service.operations.call import Call
from mien_service.operations.faces import read_face
from mien_service.operations.probes import cues_of, max_fpir_of, upload_of
from mien_service.operations.subjects import find_subject
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.identifications import Verification, VerifyRequest
from mien_service.storage import templates


def verify(call: Call, request: VerifyRequest) -> Verification:
    collection = call.collection(request.collection)
    max_fpir = max_fpir_of(request, call.service.cache.current().settings_of(collection))
    with call.worker(request.model) as worker:
        model = worker.version.name
        subject, against = _claim(call, request, collection, model)
        search = Search(collection, max_fpir, cues_of(request, worker.version))
        probe = upload_of(request, request.image)
        found = worker.run(Compare(probe, against, search))
    decision = found.verdict.decision
    answer = Verification(
        model=model,
        decision=decision,
        subject=subject if decision == "match" else None,
        face=FoundFace(**vars(found.face)),
        other_face=FoundFace(**vars(found.other_face)) if found.other_face else None,
    )
    if not call.key.decision_only:
        answer.threshold = threshold(max_fpir)
        for match in found.verdict.ranking:
            answer.score, answer.cues = match.score, match.cues
    return answer


def _claim(
    call: Call, request: VerifyRequest, collection: str, model: str
) -> tuple[str | None, Upload | list[bytes]]:
    """The subject who is claimed, if any, and what to compare the probe with."""
    if request.other_image is not None:
        return None, Upload(
            "other_image", request.other_image, request.other_hint, request.min_face
        )
    name = request.subject or read_face(call, str(request.face_id), collection).subject
    subject = find_subject(call, name, collection)
    if subject.disabled:
        return None, []
    with call.service.database.read() as connection:
        if request.face_id is not None:
            known = templates.of_face(connection, model, request.face_id)
        else:
            known = templates.of_subject(connection, model, subject.subject_id)
    if not known:
        raise Conflict("no_photos", f"The subject has no photo that {model} has read. Enrol one.")
    return name, known
