"""The web console and the API reference: static pages that load nothing from elsewhere."""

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
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def console() -> Response:
    return _served(STATIC / "index.html", "text/html")


@router.get("/docs")
def reference() -> Response:
    return _served(STATIC / "reference.html", "text/html")


@router.get("/console/{name:path}")
def asset(name: str) -> Response:
    if name not in ASSETS:
        raise NotFound("not_found", "The console has no such file.")
    return _served(ASSETS[name], MEDIA_TYPES[ASSETS[name].suffix])


def _served(file: Path, media_type: str) -> Response:
    return Response(file.read_bytes(), headers=HEADERS, media_type=media_type)
