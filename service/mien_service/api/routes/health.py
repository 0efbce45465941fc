"""For load balancers and monitors."""

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from mien_service.api.access import Monitor, ServerAdmin
from mien_service.api.openapi import also_as, documented_router
from mien_service.operations.doctor import examine
from mien_service.operations.models import ready_version
from mien_service.schemas.doctor import Finding
from mien_service.schemas.fields import Page

router = documented_router("Health")


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/readyz")
def readiness(request: Request) -> dict[str, str]:
    """200 only when a request would be answered at normal speed."""
    return {"status": "ready", "model": ready_version(request.app.state.access.service)}


@router.get("/doctor")
def doctor(call: ServerAdmin) -> Page[Finding]:
    """What is wrong with the installation, and what to do about it. The worst comes first."""
    return examine(call)


@router.get("/metrics", response_class=Response, responses=also_as("text/plain"))
def metrics(request: Request, call: Monitor) -> Response:
    """This replica's, for Prometheus."""
    text = generate_latest(request.app.state.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
