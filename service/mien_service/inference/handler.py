"""Doing a worker's jobs with one version's model and gallery."""

import base64
from contextlib import AbstractContextManager, suppress
from functools import singledispatchmethod
from typing import Any

import numpy as np

from mien_models.appearance.coding import Code
from mien_models.drawing import overlay
from mien_models.pipeline import Pipeline
from mien_service.errors import Invalid
from mien_service.images import encode_jpeg, encode_png
from mien_service.inference import jobs
from mien_service.inference.detections import Detections
from mien_service.inference.gallery.gallery import Gallery
from mien_service.inference.gallery.search import Search
from mien_service.inference.loader import ImageLoader
from mien_service.schemas.admin import Geometry
from mien_service.schemas.faces import Analysis, FoundFace, Parameters, Reconstruction
from mien_service.schemas.identifications import Candidate
from mien_service.storage import matrices
from mien_service.storage.database import Database
from mien_service.storage.templates import Description

BYSTANDER = 0.6
"""A face narrower than this share of the largest is not a rival for an enrolment."""


class JobHandler:
    def __init__(self, assignment: jobs.Assignment) -> None:
        database = Database(assignment.database)
        with database.read() as connection:
            arrays = matrices.load(connection, assignment.version)
        self._name = assignment.version.name
        self._model = Pipeline.from_arrays(arrays)
        self._model.drop_files()
        self._door, self._bulk = ImageLoader(self._model), ImageLoader(self._model)
        """Two, so that an import of large photos never makes a door wait for memory."""
        self.gallery = Gallery(database, self._name, self._model.matcher, assignment.cache_bytes)
        self.gallery.catch_up()
        self._warm_up()

    def geometry(self) -> Geometry:
        contours = [list(contour) for contour in self._model.scheme.contours]
        return Geometry(contours=contours, deviations=_parameters(self._model.coder.deviations))

    @singledispatchmethod
    def do(self, job: jobs.Job[Any]) -> Any:
        raise TypeError(type(job))

    @do.register
    def _identify(self, job: jobs.Identify) -> list[tuple[FoundFace, list[Candidate]]]:
        with self._door.open(job.upload, share=0 if job.all_faces else None) as scene:
            templates = [
                self._model.describe(scene.picture, face, probe=True) for face in scene.faces
            ]
        return [
            (scene.report(face), self.gallery.search(template, job.search))
            for face, template in zip(scene.faces, templates, strict=True)
        ]

    @do.register
    def _compare(self, job: jobs.Compare) -> jobs.Comparison:
        face, template = self._describe(self._door, job.upload, probe=True)
        if isinstance(job.against, jobs.Upload):
            other_face, other = self._describe(self._door, job.against)
            known = [other]
        else:
            other_face, known = None, job.against
        if not known:
            return jobs.Comparison(face, None, None, None)
        matcher = self._model.matcher
        match = matcher.rank(template, [matcher.subject(known)], 1, job.cues)[0]
        return jobs.Comparison(face, other_face, match.score, match.cues)

    @do.register
    def _portray(self, job: jobs.Portray) -> jobs.Portrait:
        name, share = job.upload.name, None if job.upload.hint else BYSTANDER
        with self._bulk.open(job.upload, share=share, keep=True) as scene:
            face, *rivals = scene.faces
            if rivals:
                detail = f"There are several faces in {name}. Choose one with a nose hint."
                raise Invalid("several_faces", detail)
            if flaw := self._model.check(scene.picture, face):
                raise Invalid(flaw.code, f"{name}: {flaw.detail}")
            template = self._model.describe(scene.picture, face)
            crop = scene.crop(face)
        resembles = self.gallery.search(template, job.search)
        return jobs.Portrait(scene.report(face), crop, self.gallery.describe(template), resembles)

    @do.register
    def _find_outsiders(self, job: jobs.FindOutsiders) -> list[int]:
        return self._model.matcher.outsiders(job.new, job.known)

    @do.register
    def _derive(self, job: jobs.Derive) -> Description:
        return self.gallery.describe(self._describe(self._bulk, job.crop)[1])

    @do.register
    def _analyse(self, job: jobs.Analyse) -> Analysis:
        with self._survey(job, keep=False) as scene:
            faces = [
                scene.analyse(face, self._model.quality(scene.picture, face))
                for face in scene.faces
            ]
        return Analysis(model=self._name, width=scene.size[0], height=scene.size[1], faces=faces)

    @do.register
    def _overlay(self, job: jobs.Overlay) -> bytes:
        with self._survey(job, keep=True) as scene:
            return encode_png(overlay(self._model, scene.picture, scene.faces))

    @do.register
    def _reconstruct(self, job: jobs.Reconstruct) -> Reconstruction:
        coder, found, residual, pixels = self._model.coder, None, None, None
        if isinstance(job.source, Parameters):
            code = Code(np.array(job.source.shape), np.array(job.source.grey))
        else:
            with self._door.open(job.source) as scene:
                face = scene.faces[0]
                found, (code, residual) = scene.report(face), coder.encode(scene.picture, face)
                if job.mode == "standardised":
                    pixels = coder.standardise(scene.picture, face)
        try:
            pixels = coder.draw(code, job.mode) if pixels is None else pixels
        except ValueError as error:
            raise Invalid("invalid_request", f"parameters: {error}") from None
        return Reconstruction(
            model=self._name,
            mode=job.mode,
            parameters=_parameters(code),
            residual=residual,
            image=base64.b64encode(encode_png(pixels)).decode(),
            face=found,
        )

    def _warm_up(self) -> None:
        """Put the mean face through each kind of job, so that no request waits for a compiler."""
        self._model.warm_up()
        mean = self._model.coder.mean_face()
        upload = jobs.Upload("the mean face", encode_jpeg(np.dstack([mean] * 3)))
        for job in (
            jobs.Portray(upload, Search("", 0, 0)),
            jobs.Analyse(upload),
            jobs.Reconstruct(upload, "standardised"),
        ):
            with suppress(Invalid):
                self.do(job)

    def _survey(
        self, job: jobs.Analyse | jobs.Overlay, keep: bool
    ) -> AbstractContextManager[Detections]:
        """The face at the hint, or else all that there are, which may be none."""
        if job.upload.hint:
            return self._door.open(job.upload, keep=keep)
        return self._door.open(job.upload, share=0, or_none=True, keep=keep)

    def _describe(
        self, viewer: ImageLoader, upload: jobs.Upload, *, probe: bool = False
    ) -> tuple[FoundFace, bytes]:
        with viewer.open(upload) as scene:
            face = scene.faces[0]
            return scene.report(face), self._model.describe(scene.picture, face, probe=probe)


def _parameters(code: Code) -> Parameters:
    return Parameters(shape=code.shape.tolist(), grey=code.grey.tolist())
