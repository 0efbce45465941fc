"""A shorter way from a request to an endpoint, for the routes that a door waits for."""

from collections.abc import Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Request, Response

from mien_service.api.access import Needs
from mien_service.api.bodies import Body
from mien_service.api.openapi import DocumentedRoute


class DirectRoute(DocumentedRoute):
    """Its endpoint takes the request, a call and a body, and returns a reply or a response.

    FastAPI's own handler would solve the dependencies anew each time, and validate the reply again.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        needs, body = (dependency.call for dependency in self.dependant.dependencies)
        assert isinstance(needs, Needs) and isinstance(body, Body)
        admitted = asynccontextmanager(needs)

        async def handle(request: Request) -> Response:
            async with admitted(request) as call:
                reply = await self.endpoint(request, call, await body(request))
            if isinstance(reply, Response):
                return reply
            status = self.status_code or 200
            return Response(reply.model_dump_json(), status, media_type="application/json")

        return handle
