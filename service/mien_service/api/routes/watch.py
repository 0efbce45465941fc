"""Following a camera's frames."""

from mien_service.api.openapi import documented_router

router = documented_router("Recognition")
