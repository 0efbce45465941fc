"""Reading a face without naming it."""

import base64
from dataclasses import asdict

from mien_service.domain.reconstruction import FaceCode
from mien_service.inference.jobs import Analyse, Overlay, ReadSize, Reconstruct, Upload
from mien_service.operations.call import Call
from mien_service.operations.probes import upload_of
from mien_service.schemas.faces import (
    AnalyseRequest,
    Analysis,
    FoundFace,
    Parameters,
    Reconstruction,
    ReconstructRequest,
)


def analyse(call: Call, request: AnalyseRequest) -> Analysis:
    with call.worker(request.model) as worker:
        details = worker.run(Analyse(upload_of(request, request.image)))
    return Analysis(model=worker.version.name, **asdict(details))


def read_size(call: Call, image: bytes) -> tuple[int, int]:
    """The width and height at which a viewer shows it. No pixel is decoded."""
    with call.worker(None) as worker:
        return worker.run(ReadSize(Upload("image", image)))


def draw_overlay(call: Call, request: AnalyseRequest) -> bytes:
    with call.worker(request.model) as worker:
        return worker.run(Overlay(upload_of(request, request.image)))


def reconstruct(call: Call, request: ReconstructRequest) -> Reconstruction:
    code = request.parameters and FaceCode(**dict(request.parameters))
    with call.worker(request.model) as worker:
        source = code or upload_of(request, request.image or b"")
        redrawn, face = worker.run(Reconstruct(source, request.mode, request.length))
    return Reconstruction(
        model=worker.version.name,
        mode=request.mode,
        parameters=Parameters(**vars(redrawn.parameters)),
        residual=redrawn.residual,
        image=base64.b64encode(redrawn.png).decode(),
        face=FoundFace(**vars(face)) if face else None,
    )
