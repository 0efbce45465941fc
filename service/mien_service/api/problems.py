"""Every refusal as `application/problem+json`."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from mien_service import errors
from mien_service.errors import Invalid, MienError, cause_of
from mien_service.schemas.fields import Problem

MEDIA_TYPE = "application/problem+json"

_STATUS_BY_CODE = {"upload_timeout": 408, "too_large": 413, "unsupported_image": 415}
_STATUS_BY_KIND = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Invalid: 422,
    errors.Unavailable: 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    503: {"Retry-After": "1"},
}


def status_of(error: MienError) -> int:
    # An enrolment with no usable photo is 422, whatever was wrong with each.
    special = None if "rejected" in error.facts else _STATUS_BY_CODE.get(error.code)
    return special or _STATUS_BY_KIND[type(error)]


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **facts: Any
) -> Response:
    body = Problem(
        status=status, title=HTTPStatus(status).phrase, code=code, detail=detail, **facts
    )
    return Response(body.model_dump_json(), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def invalid_fields(faults: Sequence[Any]) -> Invalid:
    """From pydantic's errors. The input is never quoted: it may be a photo."""
    sentences, codes = [], []
    for fault in faults[:5]:
        path = [part for part in fault["loc"] if part not in ("query", "path")]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in path)
        message = cause_of(fault)
        sentences.append(f"{place[1:60]}: {message}." if place else f"{message}.")
        if fault["type"] in ("bad_hint", "bad_image"):
            codes.append(fault["type"])
        else:
            codes.append("bad_hint" if "nose" in place else "invalid_request")
    return Invalid(codes[0], " ".join(sentences))


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(MienError)
    async def refused(request: Request, error: MienError) -> Response:
        request.state.outcome = error.code
        return problem(status_of(error), error.code, error.detail, **error.facts)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        return await refused(request, invalid_fields(error.errors()))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        status = HTTPStatus(error.status_code)
        detail = f"{status.phrase}. The routes are listed at /docs."
        return problem(status, status.name.lower(), detail, error.headers)
