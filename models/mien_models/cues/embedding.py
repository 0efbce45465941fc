"""The `embedding` cue: a pretrained network's vector of the face."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.networks.chips import Occlusion
from mien_models.networks.embedder import Embedder, unit

# A descriptor is these five values, and then the face's vector under each occlusion.
OCCLUSION, COVERED, QUALITY, FLAW, PHOTOS, VECTORS = range(6)
BARE = 0.75
"""The visible share below which a face is covered, though by neither mask nor sunglasses."""
WEAK = 5
"""An embedder with less separation gains from the appearance cues for bare faces too."""
QUALITY_RANGE, QUALITY_STEP = (0.5, 1.7), 0.02
FLAWED = 100
"""The flaw of an occluded face, or of one that is under either of these ranges."""
SHARPNESS_RANGE, GREY_RANGE = (0.15, 0.21), (30, 45)
SHARED_FLAW = 0.2
"""The share of the evidence that is lost if both faces are flawed: that makes strangers alike."""
MORE_PHOTOS = 0.45
"""By how much many photos of a subject raise their evidence, in what a typical one gives."""
EYES_SEEN = 0.6
"""With less visibility of the pupils than this, the face may wear sunglasses."""
TIPPED_BACK = -0.25
"""Radians of pitch. Beyond this a bare mouth is so foreshortened that it seems covered."""


@component("embedding-views", "embedder centre step levels spreads separation quality_line shading")
@dataclass(frozen=True)
class EmbeddingCue:
    """Its numbers are measured when the embedder is added: see `embedder_calibration`."""

    name: ClassVar[str] = "embedding"
    embedder: Embedder
    centre: Floats
    step: float
    """Of a stored vector's int8 values, which count from the centre."""
    levels: tuple[float, ...]
    spreads: tuple[float, ...]
    """Both by occlusion: of the closeness of strangers."""
    separation: float
    """The evidence between two typical photos of one face."""
    quality_line: tuple[float, ...]
    """From the length of the network's output to the share of that evidence which a photo gives.
    Most embedders answer more strongly to a face that they see well."""
    shading: float
    """Painted lenses move the vector by less than this if the face wears sunglasses already."""

    @property
    def size(self) -> int:
        return VECTORS + len(Occlusion) * len(self.centre)

    def describe(self, aligned: AlignedFace) -> Array:
        """A covered face is matched by the sum of its vector and that with the cover painted on.

        So a reference is read under every cover, and in a mirror too. A bare probe is read once.
        """
        embedder, picture, points = self.embedder, aligned.picture, aligned.face.alignment_points
        chip = embedder.cut(picture, points, Occlusion.WHOLE)
        output = embedder.output(chip)
        vectors = np.tile(whole := unit(output), (len(Occlusion), 1))
        occlusion = _likely_cover(aligned)
        for cover in filter(None, [occlusion] if aligned.probe else Occlusion):
            vectors[cover] = embedder.embed(embedder.cut(picture, points, cover))
        # Deep-set eyes look hidden too, but painting over those changes the face.
        moved = np.linalg.norm(vectors[occlusion] - whole)
        if occlusion is Occlusion.SHADED and moved > self.shading:
            occlusion = Occlusion.WHOLE
        if not aligned.probe:
            whole = unit(whole + embedder.embed(np.ascontiguousarray(chip[:, ::-1])))
            vectors[Occlusion.WHOLE] = whole
        quality = np.clip(np.polyval(self.quality_line, np.linalg.norm(output)), *QUALITY_RANGE)
        flaw = FLAWED if occlusion else _flaw(aligned.sharpness, chip[::4, ::4].mean())
        covered = bool(occlusion) or aligned.face.visible.mean() < BARE
        head = [occlusion, covered, quality / QUALITY_STEP, flaw, 1]
        return self._descriptor(head, vectors + whole)

    def needs_help(self, probe: Array, cues: Sequence[str] | None) -> bool:
        """Whether the appearance cues take part: as the request says, or else where they gain."""
        if cues:
            return set(cues) != {self.name}
        return bool(probe[COVERED]) or self.separation < WEAK

    def merge(self, descriptors: Array) -> Array:
        """A centroid for each occlusion. Photos under another count only if there are no more."""
        if len(descriptors) == 1:
            return np.asarray(descriptors[0])
        own = descriptors[:, OCCLUSION, None]
        suits = (own == Occlusion.WHOLE) | (own == np.array(Occlusion))
        vectors = self.vectors(descriptors) * np.float32(self.step) + self.centre
        quality, flaw = descriptors[:, QUALITY].mean(), descriptors[:, FLAW].mean()
        photos = max(1, np.sum(own == Occlusion.WHOLE))
        head = [own.min(), descriptors[:, COVERED].min(), quality, flaw, photos]
        return self._descriptor(head, ((suits + 1e-3)[..., None] * vectors).sum(axis=0))

    def compare(self, probe: Array, subjects: Array) -> Floats:
        """The evidence for each row of `subjects`: a z-score among typical strangers."""
        view = probe[OCCLUSION]
        gaps = self.vectors(subjects)[:, view] - self.vectors(probe)[view].astype(np.float32)
        near = closeness(self.step**2 * np.vecdot(gaps, gaps))
        shared = np.minimum(probe[FLAW], subjects[:, FLAW]) / FLAWED
        evidence = (near - self.levels[view]) / self.spreads[view]
        return np.asarray(evidence * (1 - SHARED_FLAW * shared))

    def owner_evidence(self, probe: Array, subject: Array) -> float:
        """What the subject would be expected to get from a probe of this quality."""
        quality = QUALITY_STEP**2 * probe.item(QUALITY) * subject.item(QUALITY)
        return float(self.separation * (quality + MORE_PHOTOS * (1 - 1 / subject.item(PHOTOS))))

    def vectors(self, descriptors: Array) -> Array:
        """(..., occlusions, n), as they are stored."""
        shape = *descriptors.shape[:-1], len(Occlusion), len(self.centre)
        return descriptors[..., VECTORS : self.size].reshape(shape)

    def _descriptor(self, head: list[Any], vectors: Floats) -> Array:
        values = np.append(head, (unit(vectors) - self.centre) / self.step)
        return np.asarray(np.rint(values).clip(-127, 127), np.int8)


def closeness(squared_distances: Floats) -> Floats:
    """On this scale the nearest strangers lie about as in a normal tail, whatever the embedder."""
    return np.asarray(-np.log(np.maximum(squared_distances, 1e-6)))


def _flaw(sharpness: float, grey: float) -> float:
    measures = (sharpness, SHARPNESS_RANGE), (grey, GREY_RANGE)
    return max(float(np.interp(value, limits, (FLAWED, 0))) for value, limits in measures)


def _likely_cover(aligned: AlignedFace) -> Occlusion:
    face, shape = aligned.face, aligned.shape
    if "mouth" in face.occluded and (
        "nose" in face.occluded or shape.turn(face.landmarks)[1] > TIPPED_BACK
    ):
        return Occlusion.MASKED
    pupils = [*shape.scheme.points["left_pupil"], *shape.scheme.points["right_pupil"]]
    return Occlusion.SHADED if face.visible[pupils].mean() < EYES_SEEN else Occlusion.WHOLE
