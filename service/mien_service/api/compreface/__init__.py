"""CompreFace's recognition routes, translated to and from Mien's operations."""

from fastapi import APIRouter

from mien_service.api.compreface import faces, recognition, subjects

router = APIRouter(include_in_schema=False)
router.include_router(recognition.router)
router.include_router(faces.router)
router.include_router(subjects.router)
