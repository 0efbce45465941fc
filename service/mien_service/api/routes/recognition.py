"""The routes that read a face."""

import base64
from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Request, Response

from mien_service.api.access import Analyser, Enroller, Identifier
from mien_service.api.bodies import parsed
from mien_service.api.direct import DirectRoute
from mien_service.api.openapi import also_as
from mien_service.operations.analyse import analyse, draw_overlay, reconstruct
from mien_service.operations.enrol import enrol
from mien_service.operations.identify import identify_in_loop
from mien_service.operations.verify import verify
from mien_service.schemas.faces import AnalyseRequest, Analysis, Reconstruction, ReconstructRequest
from mien_service.schemas.identifications import (
    Identification,
    IdentifyRequest,
    Verification,
    VerifyRequest,
)
from mien_service.schemas.subjects import Enrolment, EnrolRequest

PNG = "image/png"

router = APIRouter(tags=["Recognition"], route_class=DirectRoute)


@router.post("/identify")
async def identify_face(
    request: Request, call: Identifier, body: Annotated[IdentifyRequest, parsed(IdentifyRequest)]
) -> Identification:
    """Who is this, in a photo, a burst or a clip? None of them is kept."""
    answer = await identify_in_loop(call, body)
    request.state.outcome = answer.decision
    return answer


@router.post("/enrol", status_code=201)
async def enrol_photos(
    request: Request, call: Enroller, body: Annotated[EnrolRequest, parsed(EnrolRequest)]
) -> Enrolment:
    """Add photos to a subject, who is made if need be. With no usable photo, nothing is stored."""
    return await to_thread(enrol, call, body)


@router.post("/verify")
async def verify_face(
    request: Request, call: Identifier, body: Annotated[VerifyRequest, parsed(VerifyRequest)]
) -> Verification:
    """Is this the subject, or the person in the other photo?"""
    answer = await to_thread(verify, call, body)
    request.state.outcome = answer.decision
    return answer


@router.post("/analyse", response_model=Analysis, responses=also_as(PNG))
async def analyse_faces(
    request: Request, call: Analyser, body: Annotated[AnalyseRequest, parsed(AnalyseRequest)]
) -> Analysis | Response:
    """Landmarks, eye and mouth templates, covered regions and quality; or their overlay."""
    if PNG in request.headers.get("accept", ""):
        return Response(await to_thread(draw_overlay, call, body), media_type=PNG)
    return await to_thread(analyse, call, body)


@router.post("/reconstruct", response_model=Reconstruction, responses=also_as(PNG))
async def reconstruct_face(
    request: Request,
    call: Identifier,
    body: Annotated[ReconstructRequest, parsed(ReconstructRequest)],
) -> Reconstruction | Response:
    """Code a face in a few numbers and draw it again. It never draws a stored subject."""
    answer = await to_thread(reconstruct, call, body)
    if PNG in request.headers.get("accept", ""):
        return Response(base64.b64decode(answer.image), media_type=PNG)
    return answer
