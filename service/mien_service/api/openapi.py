"""What the OpenAPI document cannot learn from FastAPI, since keys and bodies are read by hand."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute

from mien_service.api.access import Needs
from mien_service.api.bodies import Body
from mien_service.api.problems import MEDIA_TYPE
from mien_service.schemas.fields import Problem

_INTRODUCTION = """\
Send a key in the `X-API-Key` header, or as `Authorization: Bearer`. To try a route here, press
**Authorize** and paste a key. What you then send is real, and acts on this service's data.

A request is `multipart/form-data` or JSON, and a blank field counts as absent. A refusal is
`application/problem+json`. OpenAPI cannot describe the `/watch` WebSocket: see `docs/visits.md`.
"""
_NESTED = "x-nested-schemas"
"""Where a route keeps the models inside its body, until the document takes them."""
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


class DocumentedRoute(APIRoute):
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
                extra |= _request_body(body)
        self.openapi_extra = extra


def documented_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=DocumentedRoute)


def also_as(media_type: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can answer with a file."""
    return {200: {"content": {media_type: {}}}}


def complete_document(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["info"]["description"] = _INTRODUCTION
        document["components"]["securitySchemes"] = _SECURITY
        schemas = document["components"]["schemas"]
        schemas["Problem"] = Problem.model_json_schema()
        for path in document["paths"].values():
            for operation in path.values():
                for name, nested in operation.pop(_NESTED, {}).items():
                    schemas.setdefault(name, nested)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _request_body(body: Body) -> dict[str, Any]:
    schema = body.model.model_json_schema(ref_template="#/components/schemas/{model}")
    nested = schema.pop("$defs", {})
    content = {"application/json": {"schema": schema, "example": _least_request(schema)}}
    note = {}
    if body.photo_field:
        names = [*schema.get("required", []), *schema["properties"]]
        fields = {name: _form_field(schema["properties"][name]) for name in names}
        content = {"multipart/form-data": {"schema": schema | {"properties": fields}}, **content}
        note = {"description": _BARE_PHOTO}
    return {"requestBody": {"required": True, "content": content, **note}, _NESTED: nested}


def _least_request(schema: dict[str, Any]) -> dict[str, Any]:
    """A viewer's own sample fills every field, so sending it would rename and disable a subject."""
    fields = schema["properties"]
    return {name: fields[name].get("examples", [""])[0] for name in schema.get("required", [])}


def _form_field(field: dict[str, Any]) -> dict[str, Any]:
    """A form has no null, and carries a list or an object as JSON text. Its sample is blank."""
    kinds = [kind for kind in field.get("anyOf", [field]) if kind.get("type") != "null"]
    plain = {key: value for key, value in (kinds[0] | field).items() if key != "anyOf"}
    if plain.get("default") is None:
        plain.pop("default", None)
    if plain.get("items", {}).get("format") == "binary":
        plain.pop("minItems", None)  # A viewer would fill that many with sample text.
        return {"examples": [[]]} | plain
    if plain.get("type") not in ("string", "number", "integer", "boolean"):
        plain = {"type": "string", "description": plain.get("description", "")}
    return plain if "default" in plain else {"examples": [""]} | plain
