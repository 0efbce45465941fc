"""The console, the kiosk and the API reference: static pages that load nothing from elsewhere."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
STRICT_POLICY = f"{POLICY}; require-trusted-types-for 'script'"
HEADERS = {
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
STATIC = Path(__file__).parent / "static"

_files = StaticFiles(directory=STATIC, packages=[("fastapi_swagger", "resources")])
router = APIRouter(include_in_schema=False)


@router.get("/")
async def console(request: Request) -> Response:
    return await _served(request, "index.html")


@router.get("/kiosk")
async def kiosk(request: Request) -> Response:
    return await _served(request, "kiosk.html")


@router.get("/docs")
async def reference(request: Request) -> Response:
    """Swagger UI writes HTML, which trusted types would forbid."""
    return await _served(request, "reference.html", POLICY)


@router.get("/console/{name:path}")
async def asset(request: Request, name: str) -> Response:
    return await _served(request, name)


async def _served(request: Request, name: str, policy: str = STRICT_POLICY) -> Response:
    response = await _files.get_response(name, request.scope)
    response.headers.update(HEADERS | {"Content-Security-Policy": policy})
    return response
