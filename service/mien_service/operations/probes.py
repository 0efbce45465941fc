"""What the operations on a probe photo share."""

from mien_service.domain.collections import CollectionRecord
from mien_service.errors import Invalid
from mien_service.inference.jobs import Upload
from mien_service.schemas.faces import FaceRequest
from mien_service.schemas.identifications import ProbeRequest
from mien_service.storage.versions import StoredVersion


def upload_of(request: FaceRequest, image: bytes) -> Upload:
    return Upload("image", image, request.hint, request.min_face)


def cues_of(request: ProbeRequest, version: StoredVersion) -> list[str] | None:
    if request.cues is None:
        return None
    offered = version.card.cues
    if not set(request.cues) <= set(offered):
        raise Invalid("invalid_request", f"cues: {version.name} has only {', '.join(offered)}.")
    return [cue for cue in offered if cue in request.cues]


def max_fpir_of(request: ProbeRequest, settings: CollectionRecord) -> float:
    if request.max_fpir is not None and request.max_fpir > settings.max_fpir:
        detail = f"max_fpir: a request may only lower the collection's {settings.max_fpir}."
        raise Invalid("invalid_request", detail)
    return request.max_fpir or settings.max_fpir
