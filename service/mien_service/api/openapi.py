"""What the OpenAPI document cannot learn from FastAPI, since keys and bodies are read by hand."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute

from mien_service.api.access import Needs
from mien_service.api.bodies import Body
from mien_service.api.problems import MEDIA_TYPE
from mien_service.schemas.fields import Problem

_SECURITY = {
    "ApiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "Bearer": {"type": "http", "scheme": "bearer"},
}
_REFUSED = {
    "description": "A refusal: `code` is stable, and `detail` says what to fix.",
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}
_BARE_PHOTO = (
    "Or send one photo as the whole body, as `image/*`, with the other fields in the query."
)


class _Route(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["operation_id"] = endpoint.__name__
        super().__init__(path, endpoint, **options)
        self.responses = {**self.responses, "4XX": _REFUSED, 503: _REFUSED}
        extra: dict[str, Any] = {}
        for dependency in self.dependant.dependencies:
            if isinstance(needs := dependency.call, Needs):
                extra["security"] = [{scheme: []} for scheme in _SECURITY]
                scope = f"the `{needs.scope}` scope" if needs.scope else "any scope"
                self.description = f"{self.description}\n\nNeeds a key with {scope}.".strip()
            elif isinstance(body := dependency.call, Body):
                extra["requestBody"] = _request_body(body)
        self.openapi_extra = extra


def documented_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=_Route)


def also_as(media_type: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can answer with a file."""
    return {200: {"content": {media_type: {}}}}


def complete_document(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["securitySchemes"] = _SECURITY
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _request_body(body: Body) -> dict[str, Any]:
    schema = body.model.model_json_schema(ref_template="#/components/schemas/{model}")
    schema.pop("$defs", None)  # Replies use the same models, so the document has them.
    content = {"application/json": {"schema": schema}}
    if body.photo_field:
        content = {"multipart/form-data": {"schema": schema}, **content}
    note = {"description": _BARE_PHOTO} if body.photo_field else {}
    return {"required": True, "content": content, **note}
