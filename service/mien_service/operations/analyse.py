"""Reading a face without naming it."""

from mien_service.inference.jobs import Analyse, Overlay, Reconstruct
from mien_service.operations.call import Call
from mien_service.operations.probes import upload_of
from mien_service.schemas.faces import (
    AnalyseRequest,
    Analysis,
    Reconstruction,
    ReconstructRequest,
)


def analyse(call: Call, request: AnalyseRequest) -> Analysis:
    with call.worker(request.model) as worker:
        return worker.run(Analyse(upload_of(request, request.image)))


def draw_overlay(call: Call, request: AnalyseRequest) -> bytes:
    with call.worker(request.model) as worker:
        return worker.run(Overlay(upload_of(request, request.image)))


def reconstruct(call: Call, request: ReconstructRequest) -> Reconstruction:
    source = request.parameters or upload_of(request, request.image or b"")
    with call.worker(request.model) as worker:
        return worker.run(Reconstruct(source, request.mode))
