"""Every other address under CompreFace's prefix, refused in its own format."""

from mien_service.api.compreface.routing import Router
from mien_service.errors import Forbidden, Invalid, NotFound

METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]

router = Router()


@router.api_route("/recognition/embeddings/{rest:path}", methods=METHODS)
@router.api_route("/verification/embeddings/{rest:path}", methods=METHODS)
async def embeddings() -> None:
    raise Invalid("invalid_request", "Mien neither gives nor takes embeddings. Send the photo.")


@router.options("/{rest:path}")
async def preflight() -> None:
    detail = "To call Mien from a page on another origin, add that origin to MIEN_CORS_ORIGINS."
    raise Forbidden("wrong_origin", detail)


@router.api_route("/{rest:path}", methods=METHODS)
async def anything_else() -> None:
    raise NotFound("not_found", "Mien has no such CompreFace route, or not with this method.")
