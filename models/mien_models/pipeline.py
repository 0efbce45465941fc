"""A model version: the stages that take a photo to a decision. Start reading here.

    decode -> detect -> fit landmarks -> check -> encode -> match -> decide

A probe is detected here, and then read by `Recogniser.observe` in `visits/`. The service's workers,
`mien evaluate` and the benchmarks all go that way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.coding import PLACED, Coder
from mien_models.bundle.card import Card
from mien_models.bundle.components import component
from mien_models.checks.check import Check
from mien_models.checks.quality_check import DIM
from mien_models.cues.encoder import Encoder
from mien_models.detection.detections import Detections, FaceQuery
from mien_models.detection.detector import Detector
from mien_models.detection.photo_reader import PhotoReader
from mien_models.detection.photo_search import PhotoSearch
from mien_models.detection.portrait import (
    BYSTANDER,
    framed_first,
    is_framed,
    least_portrait_width,
    means_one_person,
)
from mien_models.errors import PhotoRefused
from mien_models.imaging.photo import Photo
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.fitter import LandmarkFitter
from mien_models.landmarks.shape_model import VIEW_WIDTH, ShapeModel
from mien_models.liveness.check import LivenessCheck
from mien_models.matching import keys
from mien_models.matching.decision_rule import DecisionRule
from mien_models.matching.index import SubjectIndex
from mien_models.matching.matcher import Matcher
from mien_models.matching.search import RankedSubject, Search, Verdict

KEPT_WIDTH = 256
"""Pixels across a face that will be kept or shown: more than the cues read."""


@component(
    "pipeline", "card shape_model coder detector landmarks check encoder matcher decision liveness?"
)
@dataclass(frozen=True)
class Pipeline:
    """It is frozen, so threads may share one."""

    card: Card
    shape: ShapeModel
    coder: Coder
    """Not a stage: it codes and redraws faces for `/reconstruct`."""
    detector: Detector
    fitter: LandmarkFitter
    check: Check
    encoder: Encoder
    matcher: Matcher
    decide: DecisionRule
    liveness: LivenessCheck | None = None
    """For probes at a door. Enrolment skips it, because badge photos are scans."""

    @property
    def needs_colour(self) -> bool:
        return self.encoder.needs_colour or self.liveness is not None

    def enrol(self, photo: Photo, hint: tuple[float, float] | None = None) -> Detections:
        """The one face of a photo, if it makes a good reference. Raises `PhotoRefused`."""
        found = self.detect(photo, FaceQuery(hint, ratio=1 if hint else BYSTANDER), keep=True)
        if not means_one_person(found.picture, found.faces):
            detail = "There are several faces. Choose one with a nose hint."
            raise PhotoRefused("several_faces", detail)
        self.check(AlignedFace(self.shape, found.picture, found.faces[0]))
        return found

    def identify(self, template: bytes, index: SubjectIndex, search: Search) -> Verdict:
        return self._verdict(index.search(template, search), search)

    def verify(self, template: bytes, known: Sequence[bytes], search: Search) -> Verdict:
        """Against one subject's templates."""
        gallery = self.matcher.gallery([self.matcher.subject(known)], 1)
        (match,) = gallery.rank(template, search.cues)
        return self._verdict([RankedSubject("", "", None, match.score, match.cues)], search)

    def detect(
        self, photo: Photo, query: FaceQuery, *, keep: bool = False, or_none: bool = False
    ) -> Detections:
        """Decode, detect and fit. Pixels that people will `keep` come in colour, and larger."""
        if query.hint and not (
            0 <= query.hint[0] <= photo.width and 0 <= query.hint[1] <= photo.height
        ):
            size = f"{photo.width} x {photo.height} pixels"
            raise PhotoRefused("bad_hint", f"The hint lies outside the photo, which is {size}.")
        width, colour = KEPT_WIDTH if keep else VIEW_WIDTH, keep or self.needs_colour
        found = PhotoSearch(PhotoReader(photo, self.find), width, colour)(query)
        if not (found.faces or or_none):
            detail = f"No face was found{' at the hint' * bool(query.hint)}."
            if found.picture.pixels[::16, ::16].mean() < 255 * DIM:
                detail += " The photo is very dark. Add light."
            raise PhotoRefused("no_face", detail)
        return found

    def find(self, picture: Picture, query: FaceQuery) -> list[Face]:
        """Detect and fit, in a picture that is already decoded."""
        if query.hint is None:
            return self._unhinted(picture, query)
        chosen = self.detector.at(picture, self.fitter, np.array(query.hint, float))
        if chosen is None or query.ratio == 1:
            return [chosen] if chosen else []
        others = self.detector.find(picture, self.fitter, query.min_face, query.ratio)
        return [chosen, *(face for face in others if not face.overlaps(chosen))]

    def encode(self, picture: Picture, face: Face, probe: bool = False) -> bytes:
        """A template that is made as a `probe` must not be enrolled."""
        return self.encoder.encode(AlignedFace(self.shape, picture, face, probe))

    def warm_up(self) -> None:
        """Compile and run every stage once, on the mean face."""
        picture = Picture(self.coder.mean_face())
        # Only a detector's second chance finds the faint face.
        for pixels in (picture.pixels, picture.pixels // 32, picture.pixels * 0):
            for hint in (None, (picture.width / 2, picture.height / 2)):
                self.find(Picture(pixels), FaceQuery(hint))
        face = self.fitter.fit(picture, PLACED)
        if self.liveness:
            self.liveness.measure(picture, face)
        template = self.encode(picture, face)
        index = SubjectIndex.of(self.matcher, {"one": [template], "two": [template] * 2})
        every_cue = Search(cues=self.card.cues)
        self.identify(self.matcher.fuse([template] * 2), index, every_cue)
        self.verify(template, [template], every_cue)
        keys.warm_up()

    def _unhinted(self, picture: Picture, query: FaceQuery) -> list[Face]:
        faces = self.detector.find(picture, self.fitter, query.min_face, query.ratio)
        if query.ratio < 1:
            return framed_first(picture, faces)
        large = max(least_portrait_width(picture), query.min_face or 0)
        if faces and faces[0].width >= large and not is_framed(picture, faces[0]):
            rivals = self.detector.find(picture, self.fitter, large, BYSTANDER)
            return [face for face in rivals if is_framed(picture, face)] or faces
        return faces

    def _verdict(self, ranking: list[RankedSubject], search: Search) -> Verdict:
        decision = self.decide([each.score for each in ranking], search.max_fpir)
        return Verdict(decision, ranking[: search.top])
