"""From the distance between two embeddings to evidence: a z-score among strangers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.networks.chips import Occlusion

COHORT_NEIGHBOURS = 20


@component("score-normaliser", "centre step exponent levels spreads cohort usual_crowding")
@dataclass(frozen=True)
class ScoreNormaliser:
    centre: Floats
    step: float
    """Of a stored vector's int8 values, which count from the centre."""
    exponent: float
    """The power of the squared distance in which the nearest strangers lie as in a normal tail."""
    levels: Floats
    spreads: Floats
    """Both (occlusions, 2), of that power among strangers: by the probe's occlusion, and by
    whether the subject was enrolled under the same."""
    cohort: Array
    """The stored vectors of the calibration faces, clear and degraded."""
    usual_crowding: float

    def store(self, vectors: Floats) -> Array:
        return np.clip(np.rint((vectors - self.centre) / self.step), -127, 127).astype(np.int8)

    def restore(self, stored: Array) -> Floats:
        return np.asarray(stored * np.float32(self.step) + self.centre)

    def distances(self, probe: Array, subjects: Array) -> Floats:
        """Squared, between stored vectors."""
        gaps = subjects - probe.astype(np.float32)
        return np.asarray(self.step**2 * np.vecdot(gaps, gaps))

    def evidence(
        self, distances: Floats, occlusion: Occlusion = Occlusion.WHOLE, shared: Array | int = 0
    ) -> Floats:
        level, spread = self.levels[occlusion, shared], self.spreads[occlusion, shared]
        return np.asarray((level - distances**self.exponent) / spread)

    def crowding(self, vector: Floats) -> float:
        """By how much evidence the cohort lies nearer to this vector than is usual.

        An embedder draws blurred and dark faces together, and the groups that it knows poorly. Two
        faces that both lie in such a region are nearer for that alone.
        """
        distances = np.maximum(2 - 2 * self._cohort @ vector, 0)
        return max(0, float(nearest_mean(self.evidence(distances))) - self.usual_crowding)

    @cached_property
    def _cohort(self) -> Floats:
        vectors = self.restore(self.cohort)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def nearest_mean(evidence: Floats) -> Floats:
    nearest = np.partition(evidence, -COHORT_NEIGHBOURS)[..., -COHORT_NEIGHBOURS:]
    return np.asarray(nearest.mean(axis=-1))
