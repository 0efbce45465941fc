"""CompreFace's recognition routes, translated to and from Mien's operations."""

from fastapi import FastAPI

from mien_service.api.compreface import faces, recognition, subjects


def install(app: FastAPI) -> None:
    for routes in (recognition, faces, subjects):
        app.include_router(routes.router, include_in_schema=False)
