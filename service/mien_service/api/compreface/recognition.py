"""Recognising and verifying: Mien's decisions, as similarities that clients' thresholds respect."""

from typing import Annotated, Any

from mien_service.api.access import Identifier
from mien_service.api.bodies import parsed
from mien_service.api.compreface import results
from mien_service.api.compreface.routing import Router
from mien_service.operations.analyse import read_size
from mien_service.operations.faces import read_face
from mien_service.operations.identify import identify
from mien_service.operations.verify import verify
from mien_service.schemas.fields import Id, Image
from mien_service.schemas.identifications import IdentifyRequest, Sighting, VerifyRequest

UNKNOWN = "unknown"

router = Router("/recognition")


class Probe(results.Options):
    file: Image
    prediction_count: int = 1


@router.post("/recognize")
def recognize(call: Identifier, probe: Annotated[Probe, parsed(Probe)]) -> dict[str, Any]:
    top = probe.prediction_count if 1 <= probe.prediction_count <= 10 else 10
    answer = identify(call, IdentifyRequest(image=probe.file, top=top, all_faces=probe.limit != 1))
    sightings, size = answer.faces or [answer], read_size(call, probe.file)
    sure = results.confident([sighting.face for sighting in sightings], probe)
    found = [
        results.described(sighting.face, size, probe)
        | {"subjects": _subjects(sighting, answer.threshold), **results.refusal_note(sighting)}
        for sighting in sightings
        if sighting.face in sure
    ]
    return {"result": found[: probe.limit or None]}


@router.post("/faces/{image_id}/verify")
def verify_face(
    call: Identifier, image_id: Id, probe: Annotated[Probe, parsed(Probe)]
) -> dict[str, Any]:
    owner = read_face(call, image_id, call.collection(None)).subject
    answer = verify(call, VerifyRequest(image=probe.file, face_id=image_id))
    [face] = results.confident([answer.face], probe)
    # A key that may not list people learns a name only by showing their face.
    subject = owner if answer.subject or call.may("enrol") else UNKNOWN
    found = results.described(face, read_size(call, probe.file), probe)
    found |= {"subject": subject, "similarity": results.similarity_of(answer)}
    return {"result": [found | results.refusal_note(answer)]}


def _subjects(sighting: Sighting, threshold: float | None) -> list[dict[str, Any]]:
    """Never empty, and never a name that Mien's own decision would not give first."""
    if sighting.decision != "match":
        return [{"subject": UNKNOWN, "similarity": 0}]
    scores = [match.score for match in sighting.matches or []]
    best = {
        "subject": sighting.subject,
        "similarity": results.of_match(max(scores, default=None), threshold),
    }
    others = [
        {"subject": match.subject, "similarity": results.of_other(match.score, scores[0])}
        for match in (sighting.matches or [])[1:]
    ]
    return [best, *others]
