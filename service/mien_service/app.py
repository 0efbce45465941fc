"""The HTTP application, and the server that runs it."""

import asyncio
import socket
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI

from mien_service import console
from mien_service.api import compreface
from mien_service.api.access import Access
from mien_service.api.connections import BoundedProtocol
from mien_service.api.observing import Metrics, Observer
from mien_service.api.openapi import complete_document
from mien_service.api.problems import handle_errors
from mien_service.api.routes import (
    arrivals,
    audit,
    collections,
    doors,
    events,
    health,
    identifications,
    imports,
    keys,
    models,
    recognition,
    subjects,
    watch,
)
from mien_service.api.sockets import BoundedSocket
from mien_service.runtime.memory import reuse_freed_memory, settle_in
from mien_service.schemas.watch import MAX_FRAME_BYTES
from mien_service.service import Service

DRAIN_SECONDS = 30
REUSED_BYTES = 4 * 2**20
ROUTES = (
    watch,
    identifications,
    doors,
    arrivals,
    subjects,
    imports,
    collections,
    events,
    models,
    keys,
    audit,
    health,
)


def create_app(service: Service) -> FastAPI:
    access = Access(service)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # The scopes do the limiting, so every accepted request must find a thread.
        threads = (len(access.limits) + 2) * service.settings.max_requests
        current_default_thread_limiter().total_tokens = threads
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
        reuse_freed_memory(REUSED_BYTES)
        settle_in()
        yield

    app = FastAPI(
        title="Mien",
        summary="Enrol people's faces and identify them.",
        version=version("mien"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.access, app.state.metrics = access, Metrics(access)
    app.routes.extend(recognition.router.routes)  # First, and with no router in between.
    for routes in ROUTES:
        app.include_router(routes.router)
    compreface.install(app)
    app.include_router(console.router)
    app.add_middleware(Observer, app.state.metrics)
    handle_errors(app)
    complete_document(app)
    return app


def run(service: Service, listener: socket.socket) -> None:
    """Serve until SIGTERM or SIGINT, finish the requests in progress, then pass the signal on."""
    config = uvicorn.Config(
        create_app(service),
        http=BoundedProtocol,
        ws=BoundedSocket,
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
        ssl_certfile=service.settings.tls_cert,
        ssl_keyfile=service.settings.tls_key,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # Longer than proxies and clients keep theirs.
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    uvicorn.Server(config).run([listener])
