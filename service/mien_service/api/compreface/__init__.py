"""CompreFace's routes, translated to and from Mien's operations."""

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from mien_service.api.compreface import faces, recognition, services, subjects, unsupported


def install(app: FastAPI) -> None:
    modules = (recognition, faces, subjects, services)
    for router in (*(module.router for module in modules), faces.static, unsupported.router):
        app.include_router(router, include_in_schema=False)
    if origins := app.state.access.service.settings.cors_origins.replace(",", " ").split():
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin.lower().removesuffix("/") for origin in origins],
            allow_methods=["*"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Retry-After", "X-Request-ID"],
        )
