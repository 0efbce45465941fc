"""Recognising and verifying: Mien's decisions, as similarities that clients' thresholds respect."""

from typing import Annotated, Any

from pydantic import Field

from mien_service.api.access import Identifier
from mien_service.api.bodies import parsed
from mien_service.api.compreface.routing import Router
from mien_service.errors import Invalid
from mien_service.operations.faces import read_face
from mien_service.operations.identify import identify
from mien_service.operations.verify import verify
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.fields import CommaSeparated, Id, Image, Request
from mien_service.schemas.identifications import IdentifyRequest, Sighting, VerifyRequest

# Double Take matches from 0.60 and shows a name from 0.40. Viseron matches from 0.50.
LEAST_FOR_A_MATCH = 0.6
MOST_FOR_OTHERS = 0.39
UNKNOWN = "unknown"
LANDMARKS = ("left_pupil", "right_pupil", "nose_tip", "mouth_left", "mouth_right")

router = Router()


class Probe(Request):
    file: Image
    limit: int = Field(default=0, ge=0)
    prediction_count: int = 1
    det_prob_threshold: float = Field(default=0, ge=0, le=1)
    face_plugins: Annotated[list[str], CommaSeparated] = Field(default=[])


@router.post("/recognize")
def recognize(call: Identifier, probe: Annotated[Probe, parsed(Probe)]) -> dict[str, Any]:
    top = probe.prediction_count if 1 <= probe.prediction_count <= 10 else 10
    answer = identify(call, IdentifyRequest(image=probe.file, top=top, all_faces=probe.limit != 1))
    results = [
        _face(sighting.face, probe) | {"subjects": _subjects(sighting, answer.threshold)}
        for sighting in answer.faces or [answer]
    ]
    return _result(results, probe)


@router.post("/faces/{image_id}/verify")
def verify_face(
    call: Identifier, image_id: Id, probe: Annotated[Probe, parsed(Probe)]
) -> dict[str, Any]:
    owner = read_face(call, image_id, call.collection(None)).subject
    answer = verify(call, VerifyRequest(image=probe.file, face_id=image_id))
    if answer.decision == "match":
        similarity = _of_match(answer.score, answer.threshold)
    else:
        similarity = _of_other(answer.score or 0, answer.threshold or 1)
    # A key that may not list people learns a name only by showing their face.
    subject = owner if answer.subject or call.may("enrol") else UNKNOWN
    return _result(
        [_face(answer.face, probe) | {"subject": subject, "similarity": similarity}], probe
    )


def _result(faces: list[dict[str, Any]], probe: Probe) -> dict[str, Any]:
    sure = [face for face in faces if face["box"]["probability"] >= probe.det_prob_threshold]
    if not sure:
        raise Invalid("no_face", "No face was found with a probability of det_prob_threshold.")
    return {"result": sure[: probe.limit or None]}


def _face(face: FoundFace, probe: Probe) -> dict[str, Any]:
    edges = zip(("x_min", "y_min", "x_max", "y_max"), face.box, strict=True)
    box = {name: max(edge, 0) for name, edge in edges}
    described: dict[str, Any] = {"box": {"probability": face.confidence, **box}}
    if "landmarks" in probe.face_plugins:
        described["landmarks"] = [list(map(round, face.points[name])) for name in LANDMARKS]
    return described


def _subjects(sighting: Sighting, threshold: float | None) -> list[dict[str, Any]]:
    """Never empty, and never a name that Mien's own decision would not give first."""
    if sighting.decision != "match":
        return [{"subject": UNKNOWN, "similarity": 0}]
    scores = [match.score for match in sighting.matches or []]
    best = {
        "subject": sighting.subject,
        "similarity": _of_match(max(scores, default=None), threshold),
    }
    others = [
        {"subject": match.subject, "similarity": _of_other(match.score, scores[0])}
        for match in (sighting.matches or [])[1:]
    ]
    return [best, *others]


def _of_match(score: float | None, threshold: float | None) -> float:
    """From 0.6 at the threshold towards 1. A `decision_only` key has no scores, and gets 1."""
    if score is None or threshold is None:
        return 1.0
    return round(1 - (1 - LEAST_FOR_A_MATCH) * threshold / score, 5)


def _of_other(score: float, ceiling: float) -> float:
    return round(MOST_FOR_OTHERS * min(max(score / ceiling, 0), 1), 5)
