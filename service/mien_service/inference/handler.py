"""Doing a worker's jobs with one version's pipeline."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import singledispatchmethod
from typing import Any

import numpy as np

from mien_models.detection.detections import FaceQuery
from mien_models.drawing import overlay
from mien_models.matching.search import RankedSubject, Search, Verdict
from mien_models.networks.cores import working
from mien_models.numerics.compiling import has_filled_cache
from mien_models.versions.loading import load_pipeline
from mien_models.visits.recogniser import Recogniser
from mien_service.domain.reconstruction import FaceCode, Redrawn
from mien_service.domain.review import PhotoReview
from mien_service.errors import Invalid
from mien_service.images import Photo, encode_jpeg, encode_png
from mien_service.inference import jobs
from mien_service.inference.follower import IndexFollower
from mien_service.inference.greeting import Greeting
from mien_service.inference.networks import load_networks
from mien_service.inference.reconstruction import geometry_of, redraw_code, redraw_photo
from mien_service.inference.reports import crop_of, details_of, outline_of
from mien_service.inference.results import (
    Comparison,
    FaceOutline,
    IdentifiedFace,
    PhotoDetails,
    ReferencePhoto,
    StreamNews,
)
from mien_service.inference.review import review_photo
from mien_service.inference.uploads import Uploads
from mien_service.inference.visits import ProbeReader, news_of, query_of, stream_of
from mien_service.storage import matrices
from mien_service.storage.database import Database
from mien_service.storage.templates import StoredTemplate


class JobHandler:
    def __init__(self, assignment: jobs.Assignment) -> None:
        database = Database(assignment.database, assignment.encryption_key)
        version = assignment.version
        with database.read() as connection:
            arrays = matrices.load(connection, version)
        pipeline, networks = load_networks(load_pipeline(arrays), assignment.provider)
        self._pipeline = pipeline
        self._uploads = Uploads()
        self._probes = ProbeReader(self._uploads, assignment.job_seconds)
        self.follower = IndexFollower(
            database, version.name, pipeline.matcher, assignment.cache_bytes
        )
        self._warm_up()
        self.greeting = Greeting(geometry_of(pipeline.coder), networks, has_filled_cache())

    def do(self, job: jobs.Job[Any]) -> Any:
        with working():
            return self._do(job)

    @singledispatchmethod
    def _do(self, job: jobs.Job[Any]) -> Any:
        raise TypeError(type(job))

    @_do.register
    def _identify(self, job: jobs.Identify) -> list[IdentifiedFace]:
        return self._probes.read(job.probe, 0 if job.all_faces else 1, self._among_subjects(job))

    @_do.register
    def _compare(self, job: jobs.Compare) -> Comparison:
        if isinstance(job.against, jobs.Upload):
            other_face, other = self._reference(job, job.against)
            known = [other]
        else:
            other_face, known = None, job.against

        def compare(template: bytes, search: Search) -> Verdict:
            return (
                self._pipeline.verify(template, known, search) if known else Verdict("unknown", [])
            )

        (probe,) = self._probes.read(job.probe, 1, self._recogniser(job, compare))
        return Comparison(probe, other_face)

    @_do.register
    def _watch(self, job: jobs.AddFrame) -> StreamNews:
        stream, recogniser = stream_of(job.visits), self._among_subjects(job)
        if job.head != job.visits.head:
            stream.follow_subjects(recogniser)
        with self._open(job, job.frame) as photo:
            return news_of(stream, stream.add_frame(photo, job.seconds, recogniser))

    @_do.register
    def _end_visits(self, job: jobs.EndStream) -> StreamNews:
        stream = stream_of(job.visits)
        return news_of(stream, stream.end())

    @_do.register
    def _enrol(self, job: jobs.Enrol) -> ReferencePhoto:
        with self._open(job, job.upload) as photo:
            found = self._pipeline.enrol(photo, job.upload.hint)
            template = self._pipeline.encode(found.picture, found.faces[0])
            face = outline_of(found.in_photo(found.faces[0]))
            crop = crop_of(found.picture, found.faces[0])
            del found
        resembles = self._resembling(template, job)
        return ReferencePhoto(face, crop, self._stored(template), resembles)

    @_do.register
    def _find_outsiders(self, job: jobs.FindOutsiders) -> list[int]:
        return self._pipeline.matcher.outsiders(job.new, job.known)

    @_do.register
    def _find_lookalikes(self, job: jobs.FindLookalikes) -> list[RankedSubject]:
        return [each for template in job.templates for each in self._resembling(template, job)]

    @_do.register
    def _review(self, job: jobs.ReviewPhoto) -> PhotoReview:
        with self._open(job, job.crop) as photo:
            return review_photo(self._pipeline, photo, job.crop.hint, job.others)

    @_do.register
    def _derive(self, job: jobs.Derive) -> StoredTemplate:
        return self._stored(self._reference(job, job.crop)[1])

    @_do.register
    def _analyse(self, job: jobs.Analyse) -> PhotoDetails:
        with self._open(job, job.upload) as photo:
            found = self._pipeline.detect(photo, _survey(job.upload), or_none=not job.upload.hint)
            faces = [details_of(self._pipeline, found, face) for face in found.faces]
            return PhotoDetails(photo.width, photo.height, faces)

    @_do.register
    def _read_size(self, job: jobs.ReadSize) -> tuple[int, int]:
        with self._open(job, job.upload) as photo:
            return photo.width, photo.height

    @_do.register
    def _overlay(self, job: jobs.Overlay) -> bytes:
        with self._open(job, job.upload) as photo:
            query = _survey(job.upload)
            found = self._pipeline.detect(photo, query, keep=True, or_none=not query.hint)
            upright = overlay(self._pipeline, found.picture, found.faces)
            return encode_png(np.rot90(upright, -round(found.clockwise / 90)))

    @_do.register
    def _reconstruct(self, job: jobs.Reconstruct) -> tuple[Redrawn, FaceOutline | None]:
        coder = self._pipeline.coder
        if isinstance(job.source, FaceCode):
            return redraw_code(coder, job.source, job.mode), None
        with self._open(job, job.source) as photo:
            found = self._pipeline.detect(photo, query_of(job.source), keep=True)
            face = found.faces[0]
            redrawn = redraw_photo(coder, found.picture, face, job.mode, job.length)
            return redrawn, outline_of(found.in_photo(face))

    def _resembling(
        self, template: bytes, job: jobs.Enrol | jobs.FindLookalikes
    ) -> list[RankedSubject]:
        return self.follower.index(job.head).search(template, job.search)

    def _among_subjects(self, job: jobs.Identify | jobs.AddFrame) -> Recogniser:
        index = self.follower.index(job.head)
        return self._recogniser(
            job, lambda template, search: self._pipeline.identify(template, index, search)
        )

    def _recogniser(
        self,
        job: jobs.Identify | jobs.Compare | jobs.AddFrame,
        compare: Callable[[bytes, Search], Verdict],
    ) -> Recogniser:
        return Recogniser(self._pipeline, job.search, compare, job.liveness)

    def _reference(self, job: jobs.Job[Any], upload: jobs.Upload) -> tuple[FaceOutline, bytes]:
        with self._open(job, upload) as photo:
            found = self._pipeline.detect(photo, query_of(upload))
            face = found.faces[0]
            return outline_of(found.in_photo(face)), self._pipeline.encode(found.picture, face)

    def _open(self, job: jobs.Job[Any], upload: jobs.Upload) -> AbstractContextManager[Photo]:
        return self._uploads.photo(upload, job.interactive)

    def _stored(self, template: bytes) -> StoredTemplate:
        return StoredTemplate(template, self._pipeline.matcher.photo_key(template))

    def _warm_up(self) -> None:
        """Put the mean face through each kind of job, so that no request waits for a compiler."""
        self._pipeline.warm_up()
        mean = self._pipeline.coder.mean_face()
        upload = jobs.Upload("the mean face", encode_jpeg(np.dstack([mean] * 3)))
        for job in (
            jobs.Enrol(upload, Search(), head=0),
            jobs.Identify((upload, upload), Search(), head=0, all_faces=False),
            jobs.Analyse(upload),
            jobs.Reconstruct(upload, "standardised"),
        ):
            with suppress(Invalid):
                self.do(job)


def _survey(upload: jobs.Upload) -> FaceQuery:
    """The face at the hint, or else all that there are."""
    return query_of(upload, ratio=1 if upload.hint else 0)
