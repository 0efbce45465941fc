"""CompreFace's conventions: its shape of errors, its trailing slashes, and a key in the path."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from mien_service.api.problems import invalid_fields
from mien_service.errors import MienError, Unavailable

PREFIX = "/api/v1"
OTHER_REFUSAL = 36
ERRORS = {
    "no_face": (400, 28),
    "several_faces": (400, 31),
    "missing_key": (400, 20),
    "bad_image": (400, 21),
    "unsupported_image": (400, 21),
    "subject_exists": (400, 43),
    "unknown_key": (404, 10),
    "unknown_subject": (404, 42),
    "unknown_face": (404, 44),
    "not_found": (404, OTHER_REFUSAL),
}


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def translating(request: Request) -> Response:
            if "api_key" in request.path_params:
                key = (b"x-api-key", request.path_params["api_key"].encode())
                request.scope["headers"] = [key, *request.scope["headers"]]
                request = Request(request.scope, request.receive)
            try:
                return await handle(request)
            except RequestValidationError as error:
                return _refusal(invalid_fields(error.errors()))
            except MienError as error:
                request.state.outcome = error.code
                return _refusal(error)

        return translating


def _refusal(error: MienError) -> Response:
    status, code = ERRORS.get(error.code, (400, OTHER_REFUSAL))
    body = {"message": error.detail, "code": code}
    if isinstance(error, Unavailable):
        return JSONResponse(body, 503, {"Retry-After": "1"})
    return JSONResponse(body, status)


class Router(APIRouter):
    """Its routes hold their whole path, which names them in the log and in metrics."""

    def __init__(self, prefix: str = "") -> None:
        super().__init__(prefix=PREFIX + prefix, route_class=Route)

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().add_api_route(path, endpoint, **options)
        # `DELETE /subjects/` is a name gone missing, and must not erase everybody.
        if "DELETE" not in options["methods"] and not path.endswith(("/", ":path}")):
            super().add_api_route(f"{path}/", endpoint, **options)
