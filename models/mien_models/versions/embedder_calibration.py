"""Measuring, on labelled faces, all that a version needs to know of its embedder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.cues.embedding import EmbeddingCue
from mien_models.cues.score_normaliser import ScoreNormaliser, nearest_mean
from mien_models.errors import ModelError
from mien_models.matching.calibration import FITTED_TAIL, Calibration
from mien_models.networks.chips import Occlusion
from mien_models.networks.degradation import degraded, wearing
from mien_models.networks.embedder import Embedder
from mien_models.numerics.tails import normal_deviate
from mien_models.versions.calibration_faces import CalibrationFace
from mien_models.versions.face_pairs import (
    EmbeddedFaces,
    are_strangers,
    embed_all,
    squared_distances,
)

HASH_BITS = 512
QUANTILES = np.array([0.5, 0.03, FITTED_TAIL])
"""Of strangers' distances. The exponent puts these three where a normal curve has them."""
DEGRADATIONS = ((0.06, 1), (0.12, 1), (0, 0.15), (0.06, 0.12))
"""The blur and light of the cohort's poor photos."""
EQUAL_SEPARATION = 1.6
"""The evidence of a genuine pair at which an embedder weighs as much as the grey cue. The weight
grows with the square of it."""
UNSEEN_CROWD = Calibration(prior_people=12, spread=0.92, doubt=0.4, drift=0.1, alike=(2.7, 2.7))
"""What the faces cannot show of other crowds, in units that are the same for every embedder."""
STRONG_SEPARATION = 5.5
"""An embedder with less takes real look-alikes for each other more often than morphs show. Its
variance is widened in proportion."""
OCCLUDED_SHARE = 0.3
"""Real covers hide more from an embedder than the painted ones do."""
MASKED_SPREAD = 0.9
"""Real strangers in masks lie less near to a bare face than these faces do in drawn ones."""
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
    calibration: Calibration
    measured: Measurements


def calibrate(embedder: Embedder, faces: Sequence[CalibrationFace]) -> CalibratedEmbedder:
    clear = EmbeddedFaces.of(embedder, faces)
    quantiles = np.quantile(clear.distances[clear.strangers], QUANTILES)
    if min(quantiles[-1], quantiles[0] - quantiles[-1]) < 1e-6:
        raise ModelError("The embedder cannot tell people apart: it gives them the same vector.")
    exponent = min(np.linspace(0.1, 1, 19).tolist(), key=lambda each: _bend(quantiles**each))

    some = clear.every(3)
    painted = {each: _painted(embedder, some, each) for each in Occlusion if each}
    comparisons = _occluded_comparisons(embedder, some, painted)
    shading = float(np.median(np.linalg.norm(painted[Occlusion.SHADED] - some.vectors, axis=1)))
    pairs = [(clear, (clear.distances,) * 2), *((some, each) for each in comparisons)]
    curves = np.array(
        [[_normal_curve(d[own.strangers] ** exponent) for d in both] for own, both in pairs]
    )
    curves[Occlusion.MASKED, 0, 1] *= MASKED_SPREAD
    normaliser = _with_cohort(embedder, clear, exponent, curves)
    separations = [
        float(np.median(normaliser.evidence(distances[own.genuine], occlusion)))
        for occlusion, (own, (distances, _)) in zip(Occlusion, pairs, strict=True)
    ]
    weights = tuple(
        (max(separation, 0) / EQUAL_SEPARATION) ** 2 * (OCCLUDED_SHARE if occlusion else 1)
        for occlusion, separation in zip(Occlusion, separations, strict=True)
    )
    planes = _hyperplanes(len(normaliser.centre))
    centres = normaliser.store(np.mean([some.vectors, *painted.values()], axis=1))
    evidence = normaliser.evidence(clear.distances)
    fitted = UNSEEN_CROWD.fitted(evidence, clear.strangers, clear.galleries())
    weakness = STRONG_SEPARATION / float(np.clip(separations[0], 1, STRONG_SEPARATION))
    return CalibratedEmbedder(
        EmbeddingCue(embedder, normaliser, planes, centres, weights, SUNGLASSES_SHARE * shading),
        replace(fitted, spread=fitted.spread * weakness**0.5),
        Measurements(len(faces), clear.rank_1(), separations[0]),
    )


def made_stricter(
    calibrated: CalibratedEmbedder, faces: Sequence[CalibrationFace]
) -> tuple[CalibratedEmbedder, Measurements]:
    """With a higher prior level if these people are more alike than the calibration expects."""
    own, calibration = EmbeddedFaces.of(calibrated.cue.embedder, faces), calibrated.calibration
    evidence = calibrated.cue.normaliser.evidence(own.distances)
    excess = float(np.quantile(evidence[own.strangers], 0.99) - normal_deviate(0.01))
    stricter = replace(calibration, prior_level=calibration.prior_level + max(0, excess))
    measured = Measurements(len(faces), own.rank_1(), float(np.median(evidence[own.genuine])))
    return replace(calibrated, calibration=stricter), measured


def _bend(quantiles: Floats) -> float:
    drops, normal = quantiles[0] - quantiles, list(map(normal_deviate, QUANTILES))
    return float(abs(drops[1] / drops[2] - normal[1] / normal[2]))


def _normal_curve(distances: Floats) -> tuple[float, float]:
    """The mean and deviation of the curve that has their median and their near tail."""
    median, tail = np.quantile(distances, (0.5, FITTED_TAIL))
    return median, max(median - tail, 1e-9) / normal_deviate(FITTED_TAIL)


def _painted(embedder: Embedder, faces: EmbeddedFaces, occlusion: Occlusion) -> Floats:
    return embed_all(embedder, [embedder.chip.painted(each, occlusion) for each in faces.chips])


def _occluded_comparisons(
    embedder: Embedder, faces: EmbeddedFaces, painted: dict[Occlusion, Floats]
) -> list[tuple[Floats, Floats]]:
    """For each occlusion, a probe's distances to bare subjects and to those with the same cover."""
    chip, rng = embedder.chip, np.random.default_rng(0)
    comparisons: list[tuple[Floats, Floats]] = []
    for occlusion, vectors in painted.items():
        worn = embed_all(embedder, [wearing(chip, each, occlusion, rng) for each in faces.chips])
        alike = squared_distances(vectors, vectors)
        comparisons.append(((squared_distances(worn, faces.vectors) + alike) / 2, alike))
    return comparisons


def _with_cohort(
    embedder: Embedder, clear: EmbeddedFaces, exponent: float, curves: Floats
) -> ScoreNormaliser:
    few, rng = clear.every(7), np.random.default_rng(0)
    chips = [
        degraded(embedder.chip, each, blur, light, rng)
        for blur, light in DEGRADATIONS
        for each in few.chips
    ]
    cohort = np.concatenate([clear.vectors, embed_all(embedder, chips)])
    people = np.concatenate([clear.people, *[few.people] * len(DEGRADATIONS)])
    centre = cohort.mean(axis=0)
    step = float(np.abs(cohort - centre).max() / 100)
    bare = ScoreNormaliser(centre, step, exponent, curves[..., 0], curves[..., 1], cohort, 0)
    evidence = bare.evidence(squared_distances(clear.vectors, cohort))
    crowding = nearest_mean(np.where(are_strangers(clear.people, people), evidence, -np.inf))
    return replace(bare, cohort=bare.store(cohort), usual_crowding=float(np.median(crowding)))


def _hyperplanes(size: int) -> Array:
    """As nearly at right angles as their number allows, so that each bit tells something new."""
    square = np.random.default_rng(0).normal(size=(max(size, HASH_BITS),) * 2)
    planes = np.linalg.qr(square).Q[:size, :HASH_BITS]
    return np.asarray(np.rint(127 * planes / np.abs(planes).max()), np.int8)
