"""Measuring, on labelled faces, all that a version needs to know of its embedder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from scipy.special import ndtri

from mien_models.arrays import Floats
from mien_models.cues.embedding import EmbeddingCue, closeness
from mien_models.errors import ModelError
from mien_models.matching.strangers import StrangerModel
from mien_models.networks.chips import Occlusion
from mien_models.networks.degradation import degraded, wearing
from mien_models.networks.embedder import Embedder, unit
from mien_models.numerics.tails import FITTED_TAIL, TAIL_DEVIATE
from mien_models.versions.calibration_faces import CalibrationFace
from mien_models.versions.face_pairs import EmbeddedFaces, outputs_of, squared_distances

STRANGERS = StrangerModel(
    neighbours=5,
    prior_level=0,
    prior_people=1.5,
    spread=1.0,
    doubt=0.2,
    owner_share=0.19,
    usual_owner=1.58,
)
"""For any embedder, as `benchmarks.ablation --fit` gives it. The spread counts in that which the
embedder leaves on the calibration faces, and the usual owner in its separation."""
LEAST_SPREAD = 0.9
"""A narrower one says more of the calibration faces than of real people."""
DEGRADATIONS = ((0.06, 1), (0.12, 1), (0, 0.15), (0.06, 0.12))
"""The blur and light of poor photos."""
SUNGLASSES_SHARE = 0.75
"""Of how far painted lenses move the vector of a face with bare eyes."""


@dataclass(frozen=True)
class Measurements:
    photos: int
    rank_1: float
    separation: float
    """The median evidence of two photos of one face, in strangers' deviations."""

    def __str__(self) -> str:
        return (
            f"of {self.photos} photos, {self.rank_1:.1%} rank their own face first, which lies "
            f"{self.separation:.1f} standard deviations above strangers"
        )


@dataclass(frozen=True)
class CalibratedEmbedder:
    cue: EmbeddingCue
    strangers: StrangerModel
    measured: Measurements


def calibrate(embedder: Embedder, faces: Sequence[CalibrationFace]) -> CalibratedEmbedder:
    clear = EmbeddedFaces.of(embedder, faces)
    level, spread = _normal_curve(clear.distances[clear.strangers])
    if spread < 1e-6:
        raise ModelError("The embedder cannot tell people apart: it gives them the same vector.")
    evidence = (closeness(clear.distances) - level) / spread
    separation = float(np.median(evidence[clear.genuine]))

    some, chip, rng = clear.every(2), embedder.chip, np.random.default_rng(0)
    curves, painted = [(level, spread)], {}
    for cover in (Occlusion.MASKED, Occlusion.SHADED):
        painted[cover] = unit(outputs_of(embedder, [chip.painted(c, cover) for c in some.chips]))
        worn = unit(outputs_of(embedder, [wearing(chip, c, cover, rng) for c in some.chips]))
        probes, references = unit(worn + painted[cover]), unit(some.vectors + painted[cover])
        curves.append(_normal_curve(squared_distances(probes, references)[some.strangers]))
    moves = np.linalg.norm(painted[Occlusion.SHADED] - some.vectors, axis=1)
    shading = SUNGLASSES_SHARE * float(np.median(moves))

    levels, spreads = zip(*curves, strict=True)
    centre = np.mean([some.vectors, *painted.values()], axis=(0, 1))
    step = float(np.abs(clear.vectors - centre).max() / 90)
    slope, intercept = _evidence_by_length(embedder, clear, level, spread)
    quality = slope / max(separation, 1), intercept / max(separation, 1)
    cue = EmbeddingCue(embedder, centre, step, levels, spreads, separation, quality, shading)
    strangers = replace(
        STRANGERS,
        spread=STRANGERS.spread * max(_spread_about_levels(evidence, clear), LEAST_SPREAD),
        usual_owner=STRANGERS.usual_owner * separation,
    )
    return CalibratedEmbedder(cue, strangers, Measurements(len(faces), clear.rank_1(), separation))


def made_stricter(
    calibrated: CalibratedEmbedder, faces: Sequence[CalibrationFace]
) -> tuple[CalibratedEmbedder, Measurements]:
    """With a higher prior level if these people are more alike than the calibration expects."""
    cue, strangers = calibrated.cue, calibrated.strangers
    own = EmbeddedFaces.of(cue.embedder, faces)
    evidence = (closeness(own.distances) - cue.levels[0]) / cue.spreads[0]
    excess = float(np.quantile(evidence[own.strangers], 0.99) - ndtri(0.99))
    stricter = replace(strangers, prior_level=strangers.prior_level + max(0, excess))
    measured = Measurements(len(faces), own.rank_1(), float(np.median(evidence[own.genuine])))
    return replace(calibrated, strangers=stricter), measured


def _normal_curve(distances: Floats) -> tuple[float, float]:
    """The mean and deviation of the curve that has their closeness's median and upper tail."""
    median, tail = np.quantile(closeness(distances), (0.5, 1 - FITTED_TAIL)).tolist()
    return median, (tail - median) / TAIL_DEVIATE


def _evidence_by_length(
    embedder: Embedder, clear: EmbeddedFaces, level: float, spread: float
) -> list[float]:
    """The line that predicts a photo's evidence for its own face from the length of its output."""
    rng = np.random.default_rng(0)
    poor = [
        degraded(embedder.chip, each, blur, light, rng)
        for each, (blur, light) in zip(clear.chips[::2], cycle(DEGRADATIONS))
    ]
    outputs = np.concatenate([clear.outputs[::2], outputs_of(embedder, poor)])
    photos, others = np.nonzero(np.tile(clear.genuine[::2], (2, 1)))
    near = closeness(squared_distances(unit(outputs), clear.vectors)[photos, others])
    lengths, evidence = np.linalg.norm(outputs, axis=1)[photos], (near - level) / spread
    # A graph that normalises its output has lengths that say nothing.
    variance = lengths.var() + (1e-3 * lengths.mean()) ** 2
    slope = max(float(np.cov(lengths, evidence)[0, 1] / variance), 0)
    return [slope, float(evidence.mean() - slope * lengths.mean())]


def _spread_about_levels(evidence: Floats, faces: EmbeddedFaces) -> float:
    """Strangers' deviation once each probe's level is known, as their upper tail shows it."""
    residuals = []
    for gallery in faces.galleries():
        for row, apart in zip(evidence[:, gallery], faces.strangers[:, gallery], strict=True):
            falling = -np.sort(-row[apart])
            residuals.append(falling - STRANGERS.seen_level(falling, len(falling)))
    return float(np.quantile(np.concatenate(residuals), 1 - FITTED_TAIL) / TAIL_DEVIATE)
