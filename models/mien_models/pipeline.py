"""A model version: everything that reads a face, frozen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mien_models.appearance.coding import PLACED, Coder, GreyModel
from mien_models.arrays import Array, Arrays
from mien_models.bundle.card import REVISION, Card
from mien_models.bundle.packing import pack, unpack
from mien_models.checks.enrolment import find_flaw, measure_quality
from mien_models.checks.quality import Flaw, Quality
from mien_models.cues.cue import AlignedFace
from mien_models.cues.embedding import KEY_BITS, EmbeddingCue
from mien_models.cues.grey import GreyCue
from mien_models.cues.profiles import ProfileCue
from mien_models.cues.shape import ShapeCue
from mien_models.detection.fallback import FallbackDetector
from mien_models.detection.mmod import Detector
from mien_models.detection.spring.detector import Finder
from mien_models.errors import ModelError
from mien_models.imaging.picture import Picture
from mien_models.landmarks.active_shape import ActiveShape
from mien_models.landmarks.face import Face
from mien_models.landmarks.scheme import Scheme
from mien_models.matching.fusion import Matcher
from mien_models.numerics.discriminant import Discriminant


@dataclass(frozen=True)
class Pipeline:
    """Threads may share one."""

    card: Card
    finder: Finder
    shape_cue: ShapeCue
    grey_cue: GreyCue
    profile_cue: ProfileCue
    grey_model: GreyModel
    active_shape: ActiveShape
    profile_discriminant: Discriminant
    """With `active_shape`, what only the paper's own method uses."""
    embedding_cue: EmbeddingCue | None = None
    detector: Detector | None = None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        revision = Card.from_arrays(arrays).revision
        if revision != REVISION:
            raise ModelError(f"The model is of revision {revision}; this release runs {REVISION}.")
        return unpack(cls, arrays, "model")

    def to_arrays(self) -> Arrays:
        return pack(self, "model")

    @property
    def scheme(self) -> Scheme:
        return self.finder.shape.scheme

    @property
    def needs_colour(self) -> bool:
        return self.embedding_cue is not None

    @cached_property
    def matcher(self) -> Matcher:
        cues = self.shape_cue, self.grey_cue, self.profile_cue
        if self.embedding_cue:
            return Matcher(
                (*cues, self.embedding_cue), {"grey": 512, "embedding": KEY_BITS}, shortlist=128
            )
        return Matcher(cues, {"grey": 2048}, shortlist=512)

    @cached_property
    def coder(self) -> Coder:
        return Coder(self.finder.shape, self.grey_model)

    def find(self, picture: Picture, min_face: float | None = None, share: float = 0) -> list[Face]:
        """Largest first: every face that is at least `share` as wide as the largest."""
        return self._search.find(picture, min_face, share)

    def locate(
        self,
        picture: Picture,
        hint: tuple[float, float] | None = None,
        min_face: float | None = None,
    ) -> Face | None:
        """The face whose nose is near the hint, or else the largest."""
        if hint is not None:
            return self._search.at(picture, np.array(hint, float))
        return self._search.largest(picture, min_face)

    def quality(self, picture: Picture, face: Face) -> Quality:
        return measure_quality(AlignedFace(self.finder.shape, picture, face))

    def check(self, picture: Picture, face: Face) -> Flaw | None:
        """Why this face should not be enrolled."""
        return find_flaw(AlignedFace(self.finder.shape, picture, face))

    def describe(self, picture: Picture, face: Face, probe: bool = False) -> bytes:
        """The photo's template. One made as a `probe` must not be enrolled."""
        return self.matcher.describe(AlignedFace(self.finder.shape, picture, face, probe))

    def warm_up(self) -> None:
        """Compile and run everything once, on the mean face."""
        picture = Picture(self.coder.mean_face())
        self.find(picture)
        self.find(Picture(picture.pixels * 0))  # Finding nobody calls on the networks, if any.
        self.locate(picture, (picture.width / 2, picture.height / 2))
        face = self.finder.fit(picture, PLACED)
        template = self.describe(picture, face)
        subjects = [self.matcher.subject([template] * count) for count in (1, 2)]
        self.matcher.key(template)
        self.matcher.rank(template, subjects, 2)
        self.matcher.rank(template, subjects[:1], 1)

    def drop_files(self) -> None:
        """Free 30 MB that only `to_arrays` needs."""
        for part in (self.embedding_cue and self.embedding_cue.embedder, self.detector):
            if part:
                part.network.drop_files()

    @cached_property
    def _search(self) -> Finder | FallbackDetector:
        predictor = self.embedding_cue.embedder.predictor if self.embedding_cue else None
        if self.detector and predictor:
            return FallbackDetector(self.finder, self.detector, predictor)
        return self.finder
