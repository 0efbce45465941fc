"""What the operations on a probe photo share."""

from mien_models.liveness.rule import Failures, LivenessRule, Try
from mien_service.domain.collections import CollectionRecord
from mien_service.errors import Invalid
from mien_service.inference.jobs import Clip, Probe, Upload
from mien_service.operations.call import Call
from mien_service.schemas.faces import FaceRequest
from mien_service.schemas.identifications import ProbeRequest
from mien_service.storage.versions import StoredVersion


def upload_of(request: FaceRequest, image: bytes) -> Upload:
    return Upload("image", image, request.hint, request.min_face)


def probe_of(request: ProbeRequest) -> Probe:
    if request.video is not None:
        return Clip("video", request.video, min_face=request.min_face)
    if request.images is None:
        return upload_of(request, request.image or b"")
    return tuple(
        Upload(f"images[{index}]", image, request.hint, request.min_face)
        for index, image in enumerate(request.images)
    )


def liveness_of(
    call: Call,
    requested: bool,
    watching: bool = False,
    prompts: bool = False,
    claimed: str | None = None,
) -> LivenessRule:
    """A worker is not told the id of a subject who is `claimed`, and knows them by an empty one."""
    key, failures = call.key, call.service.tries.at(_place(call))
    if claimed:
        failures = {"": failures.get(claimed, Failures())}
    required = requested or key.needs_live(watching) or key.challenge == "always"
    return LivenessRule(required, key.allow_unsure, key.challenge, prompts, failures)


def count_try(call: Call, tried: Try) -> None:
    call.service.tries.add(_place(call), tried)


def _place(call: Call) -> str:
    return call.key.door_id or call.key.id


def cues_of(request: ProbeRequest, version: StoredVersion) -> list[str] | None:
    if request.cues is None:
        return None
    offered = version.card.cues
    if not set(request.cues) <= set(offered):
        raise Invalid("invalid_request", f"cues: {version.name} has only {', '.join(offered)}.")
    return [cue for cue in offered if cue in request.cues]


def max_fpir_of(requested: float | None, settings: CollectionRecord) -> float:
    if requested is not None and requested > settings.max_fpir:
        detail = f"max_fpir: a request may only lower the collection's {settings.max_fpir}."
        raise Invalid("invalid_request", detail)
    return requested or settings.max_fpir
