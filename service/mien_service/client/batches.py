"""One enrolment of any size, as several requests that the service will take."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from mien_service.client.connection import ServiceError
from mien_service.schemas.subjects import MAX_PHOTOS, Accepted, Enrolment, Rejected

BATCH_BYTES = 64_000_000
"""Well under the request limit, so that parallel enrolments fit the service's queue."""

ImageSource: TypeAlias = bytes | str | PathLike[str]
"""A file's bytes, or its path."""


def read(image: ImageSource) -> bytes:
    return image if isinstance(image, bytes) else Path(image).read_bytes()


def enrol_in_batches(
    images: Sequence[ImageSource], send: Callable[[range], Enrolment]
) -> Enrolment:
    """`send` enrols the images with those indices. The result reads as one request's would."""
    if not images:
        raise ValueError("Give at least one image.")
    enrolment = None
    accepted: list[Accepted] = []
    rejected: list[Rejected] = []
    waiting = list(_batches(images))
    while waiting:
        batch = waiting.pop(0)
        try:
            enrolment = send(batch)
        except ServiceError as error:
            if error.status == 413 and len(batch) > 1:  # A proxy may take less than the service.
                waiting[:0] = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            else:
                rejected += [_renumbered(one, batch) for one in _rejections(error)]
            continue
        accepted += [
            one.model_copy(update={"index": batch[one.index]}) for one in enrolment.accepted
        ]
        rejected += [_renumbered(one, batch) for one in enrolment.rejected]
    if enrolment is None:
        raise ServiceError(rejected[0].code, rejected[0].detail, 422, rejected=rejected)
    return enrolment.model_copy(update={"accepted": accepted, "rejected": rejected})


def _batches(images: Sequence[ImageSource]) -> Iterator[range]:
    start = total = 0
    for index, image in enumerate(images):
        size = len(image) if isinstance(image, bytes) else Path(image).stat().st_size
        if index > start and (total + size > BATCH_BYTES or index - start == MAX_PHOTOS):
            yield range(start, index)
            start, total = index, 0
        total += size
    yield range(start, len(images))


def _rejections(error: ServiceError) -> list[Rejected]:
    """The error as verdicts on photos. Any other kind of error is raised."""
    if "rejected" in error.facts:
        return [Rejected.model_validate(one) for one in error.facts["rejected"]]
    if error.status == 413:
        return [Rejected(index=0, code="too_large", detail=error.detail)]
    raise error


def _renumbered(rejection: Rejected, batch: range) -> Rejected:
    index = batch[rejection.index]
    detail = rejection.detail.replace(f"images[{rejection.index}]", f"images[{index}]")
    return rejection.model_copy(update={"index": index, "detail": detail})
