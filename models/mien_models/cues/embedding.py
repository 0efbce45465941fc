"""The `embedding` cue: a pretrained network's vector of the face."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Array, Floats, Pixels
from mien_models.bundle.components import component
from mien_models.cues.score_normaliser import ScoreNormaliser
from mien_models.networks.chips import Occlusion
from mien_models.networks.embedder import Embedder, unit
from mien_models.numerics.linear import blend

# A descriptor holds the photo's occlusion, the percentage of the fusion weight that its quality
# leaves, its crowding, and then a stored vector for each occlusion painted on it.
_OCCLUSION, _QUALITY, _CROWDING, _VECTORS = range(4)
_CROWDING_STEP = 0.05
PAINTED_SHARE = 0.6
"""Of an occluded probe's hash query. It is over half, so that the scan reads those bits."""
TIPPED_BACK = -0.25
"""Radians of pitch. Beyond this a bare mouth is so foreshortened that it seems covered."""


@component(
    "embedding-cue",
    "embedder normaliser hyperplanes hash_centres fusion_weights shading pitch_range "
    "sharpness_range least_quality eyes_seen poor_gain",
)
@dataclass(frozen=True)
class EmbeddingCue:
    name: ClassVar[str] = "embedding"
    needs_colour: ClassVar[bool] = True
    runs_network: ClassVar[bool] = True
    embedder: Embedder
    normaliser: ScoreNormaliser
    hyperplanes: Array
    """(n, bits) int8, random. Like faces lie on the same side of most of them."""
    hash_centres: Array
    """The mean stored vector under each occlusion, through which those planes pass."""
    fusion_weights: tuple[float, ...]
    """By the probe's occlusion."""
    shading: float
    """Painted lenses move the vector by less than this if the face wears sunglasses already."""
    pitch_range: tuple[float, float] = (0.4, 0.6)
    """In radians. Over it the weight falls: embedders learn from heads that are nearly level."""
    sharpness_range: tuple[float, float] = (0.145, 0.17)
    """Over it the weight rises: to an embedder, some strangers look alike once blurred."""
    least_quality: tuple[float, float] = (0.2, 0.4)
    """The share of the weight that is left at the worst pitch, and at the worst sharpness."""
    eyes_seen: float = 0.6
    """With less visibility of the pupils than this, the face may wear sunglasses."""
    poor_gain: float = 0.85
    """The share of the evidence that counts when both faces have the worst sharpness."""

    @property
    def size(self) -> int:
        return _VECTORS + len(Occlusion) * len(self.normaliser.centre)

    @property
    def subject_size(self) -> int:
        return self.size

    def describe(self, aligned: AlignedFace) -> Array:
        """A probe is read only as it is, and with its own occlusion painted on.

        A reference is read under every occlusion, and in a mirror too, which steadies its vector.
        """

        @cache
        def cut(painted: Occlusion) -> Pixels:
            return self.embedder.cut(aligned.picture, aligned.face.alignment_points, painted)

        @cache
        def embed(painted: Occlusion) -> Floats:
            return self.embedder.embed(cut(painted))

        _, pitch = aligned.shape.turn(aligned.face.landmarks)
        occlusion = self._occlusion(aligned, pitch, embed)
        wanted = (occlusion if aligned.probe and each else each for each in Occlusion)
        vectors = np.array(list(map(embed, wanted)))
        if not aligned.probe:
            mirrored = self.embedder.embed(np.ascontiguousarray(cut(Occlusion.WHOLE)[:, ::-1]))
            vectors[Occlusion.WHOLE] = unit(vectors[Occlusion.WHOLE] + mirrored)
        tipped, blurred = self.least_quality
        quality = np.interp(abs(pitch), self.pitch_range, (1, tipped))
        quality *= np.interp(aligned.sharpness, self.sharpness_range, (blurred, 1))
        return self._descriptor(occlusion, round(100 * quality), vectors)

    def merge(self, descriptors: Array) -> Array:
        """A centroid for each occlusion. Photos under another count only if there are no more."""
        if len(descriptors) == 1:
            return np.asarray(descriptors[0])
        own = descriptors[:, _OCCLUSION, None]
        suits = (own == Occlusion.WHOLE) | (own == np.array(Occlusion))
        vectors = self.normaliser.restore(self._stored(descriptors))
        centroids = unit(((suits + 1e-3)[..., None] * vectors).sum(axis=0))
        return self._descriptor(Occlusion(own.min()), descriptors[:, _QUALITY].max(), centroids)

    def compare(self, probe: Array, subjects: Array) -> Floats:
        def distances(painted: Occlusion) -> Floats:
            stored = self._stored(probe)[painted], self._stored(subjects)[:, painted]
            return self.normaliser.distances(*stored)

        if occlusion := Occlusion(probe[_OCCLUSION]):
            shared = (subjects[:, _OCCLUSION] == occlusion).astype(int)
            mean = (distances(Occlusion.WHOLE) + distances(occlusion)) / 2
            evidence = self.normaliser.evidence(mean, occlusion, shared)
        else:
            evidence = self.normaliser.evidence(distances(occlusion))
        crowding = np.minimum(probe[_CROWDING], subjects[:, _CROWDING]) * _CROWDING_STEP
        better = np.maximum(probe[_QUALITY], subjects[:, _QUALITY]) / 100
        gain = np.interp(better, (self.least_quality[1], 1), (self.poor_gain, 1))
        return np.asarray((evidence - crowding) * gain)

    def weight(self, probe: Array) -> float:
        return self.fusion_weights[int(probe[_OCCLUSION])] * int(probe[_QUALITY]) / 100

    def hash_vectors(self, descriptor: Array) -> Floats:
        """One for each occlusion."""
        centred = self._stored(descriptor).astype(np.float32) - self.hash_centres
        return np.array([blend(vector, self.hyperplanes) for vector in centred])

    def hash_shares(self, probe: Array) -> Floats:
        shares = np.zeros(len(Occlusion))
        shares[Occlusion.WHOLE] = 1 - PAINTED_SHARE
        shares[probe[_OCCLUSION]] += PAINTED_SHARE
        return shares

    def _occlusion(
        self, aligned: AlignedFace, pitch: float, embed: Callable[[Occlusion], Floats]
    ) -> Occlusion:
        face, scheme = aligned.face, aligned.shape.scheme
        if "mouth" in face.occluded and ("nose" in face.occluded or pitch > TIPPED_BACK):
            return Occlusion.MASKED
        pupils = [*scheme.points["left_pupil"], *scheme.points["right_pupil"]]
        # Deep-set eyes look hidden too, but painting over those changes the face.
        if (
            face.visible[pupils].mean() < self.eyes_seen
            and np.linalg.norm(embed(Occlusion.SHADED) - embed(Occlusion.WHOLE)) < self.shading
        ):
            return Occlusion.SHADED
        return Occlusion.WHOLE

    def _descriptor(self, occlusion: Occlusion, quality: int, vectors: Floats) -> Array:
        crowding = self.normaliser.crowding(vectors[Occlusion.WHOLE]) / _CROWDING_STEP
        head = np.array([occlusion, quality, min(round(crowding), 127)], np.int8)
        return np.append(head, self.normaliser.store(vectors))

    def _stored(self, descriptors: Array) -> Array:
        """(..., occlusions, n)"""
        shape = len(Occlusion), len(self.normaliser.centre)
        return descriptors[..., _VECTORS:].reshape(*descriptors.shape[:-1], *shape)
