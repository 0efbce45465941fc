"""From a request's key to a `Call`, before any of its body is read."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, get_args
from urllib.parse import unquote

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from mien_service.api.bodies import MAX_FIELDS
from mien_service.api.limits import ScopeLimits
from mien_service.api.watchers import Watchers
from mien_service.domain.keys import KeyRecord, Scope
from mien_service.errors import Invalid, Unauthenticated
from mien_service.operations.call import Call, unstored_admin
from mien_service.schemas.watch import KEY_SUBPROTOCOL
from mien_service.service import Service
from mien_service.storage.keys import digest


class Access:
    """Who may call, and how many requests of each scope at once."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.limits = {scope: ScopeLimits(service.settings) for scope in get_args(Scope)}
        self.places = Watchers(service.settings.max_requests)
        given = service.settings.api_key
        self._given = (
            {digest(given.get_secret_value().strip()): unstored_admin("environment")}
            if given
            else {}
        )

    async def authenticate(self, secret: str) -> KeyRecord:
        if not secret:
            detail = "Send a key in the X-API-Key header, or as Authorization: Bearer."
            raise Unauthenticated("missing_key", detail)
        sha256, cache = digest(secret), self.service.cache
        snapshot = cache.if_fresh()
        if snapshot is None or not (sha256 in snapshot.keys or sha256 in self._given):
            snapshot = await run_in_threadpool(cache.refresh)  # The key may be a moment old.
        # Clients read MIEN_API_KEY too. A stored key that lands there gains nothing by it.
        key = snapshot.keys.get(sha256) or self._given.get(sha256)
        if key is None or key.revoked_at:
            raise Unauthenticated("unknown_key", "The key is not known, or was revoked.")
        if key.ended:
            raise Unauthenticated("unknown_key", "The key has expired.")
        self.service.last_seen.note(key.id)
        return key


@dataclass(frozen=True)
class Needs:
    scope: Scope | None
    everywhere: bool = False
    or_scope: Scope | None = None

    async def __call__(self, request: Request) -> AsyncIterator[Call]:
        access: Access = request.app.state.access
        key = await access.authenticate(secret_of(request))
        request.state.key_id = key.id
        call = Call(access.service, key, request.state.id)
        scope = self.scope
        if scope and self.or_scope and not call.may(scope) and call.may(self.or_scope):
            scope = self.or_scope
        if scope is not None:
            call.require(scope, everywhere=self.everywhere)
        if request.scope["query_string"].count(b"&") >= MAX_FIELDS:  # FastAPI takes their square.
            raise Invalid("invalid_request", f"The query has more than {MAX_FIELDS} fields.")
        with access.limits[scope or "metrics"].accept() as request.state.accepted:
            yield call


def secret_of(request: HTTPConnection) -> str:
    if secret := request.headers.get("x-api-key"):
        return secret
    for offered in request.scope.get("subprotocols", ()):
        if offered.startswith(KEY_SUBPROTOCOL):
            return unquote(offered.removeprefix(KEY_SUBPROTOCOL))
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


AnyKey = Annotated[Call, Depends(Needs(None))]
Identifier = Annotated[Call, Depends(Needs("identify"))]
Analyser = Annotated[Call, Depends(Needs("identify", or_scope="enrol"))]
Enroller = Annotated[Call, Depends(Needs("enrol"))]
Monitor = Annotated[Call, Depends(Needs("metrics", everywhere=True))]
Auditor = Annotated[Call, Depends(Needs("audit", everywhere=True))]
Admin = Annotated[Call, Depends(Needs("admin"))]
ServerAdmin = Annotated[Call, Depends(Needs("admin", everywhere=True))]
