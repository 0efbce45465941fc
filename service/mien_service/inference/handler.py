"""Doing a worker's jobs with one version's pipeline."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import singledispatchmethod
from typing import Any

import numpy as np

from mien_models.detection.detections import FaceQuery
from mien_models.drawing import overlay
from mien_models.errors import PhotoRefused
from mien_models.matching.search import Search, Verdict
from mien_models.versions.loading import load_pipeline
from mien_service.domain.reconstruction import FaceCode, Redrawn
from mien_service.errors import Invalid
from mien_service.images import MAX_MEMORY, TOTAL_MEMORY, ImageError, Photo, encode_jpeg, encode_png
from mien_service.inference import jobs
from mien_service.inference.follower import IndexFollower, disabled_of
from mien_service.inference.reconstruction import geometry_of, redraw_code, redraw_photo
from mien_service.inference.reports import crop_of, details_of, outline_of
from mien_service.inference.results import (
    Comparison,
    FaceOutline,
    IdentifiedFace,
    PhotoDetails,
    ReferencePhoto,
)
from mien_service.runtime.limits import Limit
from mien_service.storage import matrices
from mien_service.storage.database import Database
from mien_service.storage.templates import StoredTemplate

MEMORY_WAIT = 5
"""Seconds that a photo waits for others to give back the memory that it needs."""


class JobHandler:
    def __init__(self, assignment: jobs.Assignment) -> None:
        database, version = Database(assignment.database), assignment.version
        with database.read() as connection:
            arrays = matrices.load(connection, version)
        self._pipeline = pipeline = load_pipeline(arrays)
        total = Limit(TOTAL_MEMORY, "large photos")
        self._memory = {each: Limit(MAX_MEMORY, "large photos", total) for each in (True, False)}
        """For interactive jobs and for the others, so that an import never holds up the first."""
        self.geometry = geometry_of(pipeline.coder)
        self.follower = IndexFollower(
            database, version.name, pipeline.matcher, assignment.cache_bytes
        )
        self._warm_up()

    @singledispatchmethod
    def do(self, job: jobs.Job[Any]) -> Any:
        raise TypeError(type(job))

    @do.register
    def _identify(self, job: jobs.Identify) -> list[IdentifiedFace]:
        faces = self._read(job, job.upload, share=0 if job.all_faces else 1)
        index = self.follower.index(job.head)
        return [
            IdentifiedFace(face, self._pipeline.identify(template, index, job.search))
            for face, template in faces
        ]

    @do.register
    def _compare(self, job: jobs.Compare) -> Comparison:
        face, template = self._read(job, job.upload)[0]
        if isinstance(job.against, jobs.Upload):
            other_face, other = self._read(job, job.against, probe=False)[0]
            known = [other]
        else:
            other_face, known = None, job.against
        if not known:
            return Comparison(face, None, Verdict("unknown", []))
        return Comparison(face, other_face, self._pipeline.verify(template, known, job.search))

    @do.register
    def _enrol(self, job: jobs.Enrol) -> ReferencePhoto:
        with self._open(job, job.upload) as photo:
            encoded = self._pipeline.enrol(photo, job.upload.hint)
            found, (template,), tipped = encoded.detections, encoded.templates, encoded.tipped
            face, crop = outline_of(found, found.faces[0]), crop_of(found.picture, found.faces[0])
            del encoded, found
        index = self.follower.index(job.head)
        searches = job.search, replace(job.search, collection=disabled_of(job.search.collection))
        resembles = [each for search in searches for each in index.search(template, search)]
        return ReferencePhoto(face, crop, self._stored(template), tipped, resembles)

    @do.register
    def _find_outsiders(self, job: jobs.FindOutsiders) -> list[int]:
        return self._pipeline.outsiders(job.new, job.tipped, job.known)

    @do.register
    def _derive(self, job: jobs.Derive) -> StoredTemplate:
        return self._stored(self._read(job, job.crop, probe=False)[0][1])

    @do.register
    def _analyse(self, job: jobs.Analyse) -> PhotoDetails:
        with self._open(job, job.upload) as photo:
            found = self._pipeline.detect(photo, _survey(job.upload), or_none=not job.upload.hint)
            faces = [details_of(self._pipeline.shape, found, face) for face in found.faces]
            return PhotoDetails(photo.width, photo.height, faces)

    @do.register
    def _overlay(self, job: jobs.Overlay) -> bytes:
        with self._open(job, job.upload) as photo:
            query = _survey(job.upload)
            found = self._pipeline.detect(photo, query, keep=True, or_none=not query.hint)
            upright = overlay(self._pipeline, found.picture, found.faces)
            return encode_png(np.rot90(upright, -round(found.clockwise / 90)))

    @do.register
    def _reconstruct(self, job: jobs.Reconstruct) -> tuple[Redrawn, FaceOutline | None]:
        coder = self._pipeline.coder
        if isinstance(job.source, FaceCode):
            return redraw_code(coder, job.source, job.mode), None
        with self._open(job, job.source) as photo:
            found = self._pipeline.detect(photo, _query(job.source), keep=True)
            face = found.faces[0]
            redrawn = redraw_photo(coder, found.picture, face, job.mode, job.length)
            return redrawn, outline_of(found, face)

    def _read(
        self, job: jobs.Job[Any], upload: jobs.Upload, share: float = 1, probe: bool = True
    ) -> list[tuple[FaceOutline, bytes]]:
        with self._open(job, upload) as photo:
            encoded = self._pipeline.read(photo, _query(upload, share), probe=probe)
            outlines = [outline_of(encoded.detections, face) for face in encoded.detections.faces]
            return list(zip(outlines, encoded.templates, strict=True))

    @contextmanager
    def _open(self, job: jobs.Job[Any], upload: jobs.Upload) -> Iterator[Photo]:
        """Keep none of the photo's pixels beyond the block."""
        try:
            photo = Photo(upload.data)
            with self._memory[job.interactive].spend(photo.memory, MEMORY_WAIT):
                yield photo
        except (ImageError, PhotoRefused) as error:
            raise Invalid(error.code, f"{upload.name}: {error.detail}") from None

    def _stored(self, template: bytes) -> StoredTemplate:
        return StoredTemplate(template, self._pipeline.matcher.binary_hash(template))

    def _warm_up(self) -> None:
        """Put the mean face through each kind of job, so that no request waits for a compiler."""
        self._pipeline.warm_up()
        mean = self._pipeline.coder.mean_face()
        upload = jobs.Upload("the mean face", encode_jpeg(np.dstack([mean] * 3)))
        for job in (
            jobs.Enrol(upload, Search(), head=0),
            jobs.Analyse(upload),
            jobs.Reconstruct(upload, "standardised"),
        ):
            with suppress(Invalid):
                self.do(job)


def _query(upload: jobs.Upload, share: float = 1) -> FaceQuery:
    return FaceQuery(upload.hint, upload.min_face, share)


def _survey(upload: jobs.Upload) -> FaceQuery:
    """The face at the hint, or else all that there are."""
    return _query(upload, share=1 if upload.hint else 0)
