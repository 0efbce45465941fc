"""Identity from a pretrained network's vector of the face."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.cues.score_normaliser import ScoreNormaliser
from mien_models.networks.chips import Occlusion
from mien_models.networks.embedder import Embedder, unit
from mien_models.numerics.linear import blend

# A descriptor holds the view that suits the photo, the percentage of its say that the cue keeps
# for it, and then a stored vector for each view.
_SUITED, _TRUST, _VECTORS = range(3)

COVERED_TRUST = 0.65
PITCH_TRUST = (0.4, 0.6), (1, 0.2)
"""Radians, and the trust there: embedders learn from heads that are nearly level."""
SHARPNESS_TRUST = (0.145, 0.17), (0.4, 1)
"""To an embedder, some strangers look alike once they are blurred."""
COVER_SHARE = 0.6
"""Of a covered probe's evidence. The rest is the whole view's, in case the cover was misread."""
SAME_COVER, SAME_COVER_SHARE = 0.5, 0.7
"""For a person enrolled under the probe's kind of cover: the evidence that is due to the cover,
and the share of the rest that counts."""
PLAINLY_SEEN = 0.6
SLIGHT_CHANGE = 0.75
KEY_BITS = 512


@component("embedding-cue", "embedder normaliser fusion_weight hyperplanes")
@dataclass(frozen=True)
class EmbeddingCue:
    name: ClassVar[str] = "embedding"
    needs_colour: ClassVar[bool] = True
    embedder: Embedder
    space: ScoreNormaliser
    fusion_weight: float
    planes: Array
    """(n, KEY_BITS) int8, random. Like faces lie on the same side of most of them."""

    @property
    def size(self) -> int:
        return _VECTORS + len(Occlusion) * len(self.space.centre)

    @property
    def subject_size(self) -> int:
        return self.size

    def describe(self, aligned: AlignedFace) -> Array:
        """A probe is read only whole and in the view that suits it."""

        @cache
        def embed(view: Occlusion) -> Floats:
            pixels = self.embedder.cut(aligned.picture, aligned.face.points, view)
            return self.embedder.embed(pixels)

        suited = self._suited(aligned, embed)
        _, pitch = aligned.shape.turn(aligned.face.landmarks)
        trust = np.interp(abs(pitch), *PITCH_TRUST) * np.interp(aligned.sharpness, *SHARPNESS_TRUST)
        trust *= 1 if suited is Occlusion.WHOLE else COVERED_TRUST
        views = [
            suited if aligned.probe and view is not Occlusion.WHOLE else view for view in Occlusion
        ]
        return self._descriptor(suited, round(100 * trust), np.array(list(map(embed, views))))

    def merge(self, descriptors: Array) -> Array:
        """Each view's centroid. Photos under another cover count only if there is no other."""
        suited = descriptors[:, _SUITED, None]
        fit = (suited == Occlusion.WHOLE) | (suited == np.array(Occlusion))
        vectors = self.space.restore(self._stored(descriptors))
        centroids = unit(((fit + 1e-3)[..., None] * vectors).sum(axis=0))
        return self._descriptor(Occlusion(suited.min()), descriptors[:, _TRUST].max(), centroids)

    def compare(self, probe: Array, people: Array) -> Floats:
        def evidence(view: Occlusion) -> Floats:
            return self.space.evidence(self._stored(probe)[view], self._stored(people)[:, view])

        if (suited := Occlusion(probe[_SUITED])) is Occlusion.WHOLE:
            return evidence(suited)
        mixed = COVER_SHARE * evidence(suited) + (1 - COVER_SHARE) * evidence(Occlusion.WHOLE)
        discounted = SAME_COVER_SHARE * (mixed - SAME_COVER)
        return np.where(people[:, _SUITED] == suited, discounted, mixed)

    def weight(self, probe: Array) -> float:
        return self.fusion_weight * int(probe[_TRUST]) / 100

    def hash_vector(self, descriptor: Array) -> Floats:
        return blend(self._stored(descriptor)[Occlusion.WHOLE].astype(np.float32), self.planes)

    def _suited(self, aligned: AlignedFace, embed: Callable[[Occlusion], Floats]) -> Occlusion:
        face, scheme = aligned.face, aligned.shape.scheme
        if "mouth" in face.occluded and "nose" in face.occluded:
            return Occlusion.MASKED
        pupils = [*scheme.points["left_pupil"], *scheme.points["right_pupil"]]
        if face.visible[pupils].mean() < PLAINLY_SEEN:
            # Deep-set eyes look hidden too, but painting over those changes the face.
            change = np.linalg.norm(embed(Occlusion.SHADED) - embed(Occlusion.WHOLE))
            if change < SLIGHT_CHANGE * self.space.shading:
                return Occlusion.SHADED
        return Occlusion.WHOLE

    def _descriptor(self, suited: Occlusion, trust: int, vectors: Floats) -> Array:
        return np.append(np.array([suited, trust], np.int8), self.space.store(vectors))

    def _stored(self, descriptors: Array) -> Array:
        """(..., views, n)"""
        views = len(Occlusion), len(self.space.centre)
        return descriptors[..., _VECTORS:].reshape(*descriptors.shape[:-1], *views)
