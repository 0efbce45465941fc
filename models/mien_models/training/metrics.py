"""Learning a cue's block metric."""

from dataclasses import dataclass, replace

import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.cues.blocks import BlockMetric
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel
from mien_models.training.identity import FittedSamples

NUISANCE_SAMPLES = 5000


@dataclass(frozen=True)
class MetricSize:
    modes: int
    functions: int
    shrinkage: float
    shared: int
    """How many nuisance directions are the main ones of all samples."""
    within: int
    """How many are the main ones in which one person's samples differ."""


@dataclass(frozen=True)
class Measurements:
    """What one cue reads in each of the fitted samples."""

    values: Floats
    visible: Floats
    counterparts: Indices


def fit_metric(
    fitted: FittedSamples, measured: Measurements, size: MetricSize, rows: Array
) -> BlockMetric:
    """From the samples where `rows` is true, which include each one's mirror image."""
    clear = rows & fitted.clear
    values = measured.values[clear]
    pca = FlexibleModel.fit(values, size.modes)
    b = pca.project(values)
    discriminant = Discriminant.fit(b, fitted.people[clear], size.functions, size.shrinkage)
    projection = discriminant.functions @ pca.modes
    projection /= np.abs(projection).max(axis=(1, 2), keepdims=True)

    # Least squares, from each sample's parameters to its mirror image's.
    parameters = (values - pca.mean).swapaxes(0, 1) @ projection.mT
    before = parameters[measured.counterparts]
    after = np.roll(parameters, len(values) // 2, axis=1)
    gram = (before.mT @ before).astype(float)
    reflection = np.linalg.pinv(gram, hermitian=True) @ (before.mT @ after)

    metric = BlockMetric(
        pca.mean,
        projection.astype(np.float16),
        measured.counterparts,
        np.ascontiguousarray(reflection.mT, np.float16),
        np.empty(0),
    )
    half = len(rows) // 2
    chosen = np.flatnonzero(rows[:half])[:: rows.sum() // NUISANCE_SAMPLES + 1]
    chosen = np.concatenate([chosen, chosen + half])
    vectors = metric.blocks(describe(metric, fitted, measured, chosen)).reshape(len(chosen), -1)
    return replace(metric, nuisance=_nuisance(vectors, fitted.people[chosen], size))


def describe(
    metric: BlockMetric, fitted: FittedSamples, measured: Measurements, rows: Indices
) -> Array:
    return np.array(
        [metric.encode(measured.values[i], measured.visible[i], fitted.faces[i].yaw) for i in rows]
    )


def _nuisance(vectors: Floats, people: Array, size: MetricSize) -> Array:
    names, index = np.unique(people, return_inverse=True)
    centroids = np.array([vectors[people == name].mean(axis=0) for name in names])
    # With few people, the main directions of all samples would be the people themselves.
    shared = _main_directions(vectors, min(size.shared, len(names) // 4))
    within = _main_directions(vectors - centroids[index], min(size.within, len(names)))
    return np.ascontiguousarray(np.linalg.qr(np.vstack([shared, within]).T).Q.T, np.float16)


def _main_directions(vectors: Floats, count: int) -> Floats:
    """By subspace iteration, which is far quicker than a full decomposition."""
    basis = vectors[:: max(1, len(vectors) // (2 * count))].T
    for _ in range(3):
        basis = np.linalg.qr(vectors.T @ (vectors @ basis)).Q
    return np.asarray(np.linalg.svd(vectors @ basis, full_matrices=False).Vh[:count] @ basis.T)
