"""The console, the kiosk and the API reference: static pages that load nothing from elsewhere."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from fastapi import APIRouter, Response

from mien_service.errors import NotFound

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
ASSETS = {
    file.relative_to(STATIC).as_posix(): file
    for file in STATIC.rglob("*")
    if file.suffix in MEDIA_TYPES
}
SWAGGER_UI = {"swagger-ui-bundle.js": "text/javascript", "swagger-ui.css": "text/css"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
TRUSTED_TYPES = "; require-trusted-types-for 'script'"

router = APIRouter(include_in_schema=False)


@router.get("/")
def console() -> Response:
    return _served(STATIC / "index.html", "text/html")


@router.get("/kiosk")
def kiosk() -> Response:
    return _served(STATIC / "kiosk.html", "text/html")


@router.get("/docs")
def reference() -> Response:
    """Swagger UI writes HTML, which trusted types would forbid."""
    return _served(STATIC / "reference.html", "text/html", POLICY)


@router.get("/console/{name:path}")
def asset(name: str) -> Response:
    if name in SWAGGER_UI:
        return _served(files("fastapi_swagger.resources") / name, SWAGGER_UI[name])
    if name not in ASSETS:
        raise NotFound("not_found", "The console has no such file.")
    return _served(ASSETS[name], MEDIA_TYPES[ASSETS[name].suffix])


def _served(file: Traversable, media_type: str, policy: str = POLICY + TRUSTED_TYPES) -> Response:
    headers = {
        "Cache-Control": "no-cache",
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(file.read_bytes(), headers=headers, media_type=media_type)
