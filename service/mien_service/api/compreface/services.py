"""The detection and verification services, which know nothing of subjects."""

from typing import Annotated, Any

from mien_service.api.access import Identifier
from mien_service.api.bodies import parsed
from mien_service.api.compreface import results
from mien_service.api.compreface.routing import Router
from mien_service.errors import Invalid
from mien_service.operations.analyse import analyse
from mien_service.operations.call import Call
from mien_service.operations.verify import verify
from mien_service.schemas.faces import AnalysedFace, AnalyseRequest, FoundFace
from mien_service.schemas.fields import Image
from mien_service.schemas.identifications import VerifyRequest

MAX_COMPARED = 20
"""Faces of a target image. Each reads both photos again."""

router = Router()


class Detection(results.Options):
    file: Image


class Pair(results.Options):
    source_image: Image
    target_image: Image


@router.post("/detection/detect")
def detect(call: Identifier, request: Annotated[Detection, parsed(Detection)]) -> dict[str, Any]:
    faces, size = _faces_in(call, request.file, request)
    chosen = faces[: request.limit or None]
    return {"result": [results.described(face, size, request) for face in chosen]}


@router.post("/verification/verify")
def compare(call: Identifier, pair: Annotated[Pair, parsed(Pair)]) -> dict[str, Any]:
    (source, *others), source_size = _faces_in(call, pair.source_image, pair)
    if others:
        raise Invalid("several_faces", "source_image has more than one face.")
    targets, size = _faces_in(call, pair.target_image, pair)
    matches = [
        results.described(target, size, pair) | _likeness(call, pair, source, target)
        for target in targets[: pair.limit or None][:MAX_COMPARED]
    ]
    source_face = results.described(source, source_size, pair)
    return {"result": [{"source_image_face": source_face, "face_matches": matches}]}


def _faces_in(
    call: Call, image: bytes, options: results.Options
) -> tuple[list[AnalysedFace], tuple[int, int]]:
    """With the photo's size."""
    analysis = analyse(call, AnalyseRequest(image=image))
    return results.confident(analysis.faces, options), (analysis.width, analysis.height)


def _likeness(call: Call, pair: Pair, source: FoundFace, target: FoundFace) -> dict[str, Any]:
    (x, y), (other_x, other_y) = target.points["nose_tip"], source.points["nose_tip"]
    request = VerifyRequest(
        image=pair.target_image,
        nose_x=x,
        nose_y=y,
        other_image=pair.source_image,
        other_nose_x=other_x,
        other_nose_y=other_y,
    )
    answer = verify(call, request)
    return {"similarity": results.similarity_of(answer), **results.refusal_note(answer)}
