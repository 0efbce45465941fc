"""CompreFace's recognition routes, translated to and from Mien's operations."""

from mien_service.api.compreface import faces, recognition, subjects
from mien_service.api.compreface.routing import Router

router = Router(prefix="/api/v1/recognition", include_in_schema=False)
router.include_router(recognition.router)
router.include_router(faces.router)
router.include_router(subjects.router)
