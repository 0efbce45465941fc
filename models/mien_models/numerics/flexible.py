"""The flexible model of Lanitis, Taylor and Cootes: x = mean + P b."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mien_models.arrays import Floats
from mien_models.bundle.components import component


@component("flexible-model", "mean modes variances")
@dataclass(frozen=True)
class FlexibleModel:
    """A mean and the main modes of variation about it.

    Leading axes stack independent models, such as one for each landmark.
    """

    mean: Floats
    """(..., n)"""
    modes: Floats
    """(..., k, n): orthonormal rows, the transpose of the paper's P."""
    variances: Floats
    """(..., k), falling."""

    @classmethod
    def fit(cls, examples: Floats, count: int) -> Self:
        """Principal components of (m, ..., n) examples: `count` modes, or all that there are."""
        mean = examples.mean(axis=0, dtype=np.float64).astype(examples.dtype)
        centred = np.ascontiguousarray(np.moveaxis(examples - mean, 0, -2))
        m, n = centred.shape[-2:]
        count = min(count, m - 1, n)
        gram = centred.mT @ centred if n <= m else centred @ centred.mT
        values, vectors = np.linalg.eigh(gram.astype(np.float64))
        modes = vectors.mT[..., ::-1, :][..., :count, :]
        if n > m:
            modes = np.linalg.qr((modes @ centred).mT).Q.mT
        largest = np.take_along_axis(modes, np.abs(modes).argmax(axis=-1, keepdims=True), -1)
        variances = np.maximum(values[..., ::-1][..., :count] / (m - 1), 1e-12)
        return cls(
            mean.astype(np.float32),
            np.ascontiguousarray(modes * np.sign(largest), np.float32),
            variances.astype(np.float32),
        )

    @property
    def deviations(self) -> Floats:
        return np.sqrt(self.variances)

    def project(self, x: Floats) -> Floats:
        """Equation 3: the parameters of an example."""
        return _apply(self.modes, x - self.mean)

    def instance(self, b: Floats) -> Floats:
        """Equation 2: the example with these parameters."""
        return self.mean + _apply(self.modes.mT, b)

    def residual(self, x: Floats) -> Floats:
        """The length of what the modes cannot draw."""
        length: Floats = np.linalg.norm(x - self.instance(self.project(x)), axis=-1)
        return length

    def constrain(self, b: Floats, limit: float = 3.0) -> Floats:
        """Hold each parameter within `limit` standard deviations."""
        return np.clip(b, -limit * self.deviations, limit * self.deviations)


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    """`np.matvec`, as one matrix product when there are many examples."""
    if vectors.ndim < matrices.ndim:
        return np.asarray(np.matvec(matrices, vectors))
    return np.moveaxis(np.moveaxis(vectors, 0, -2) @ matrices.mT, -2, 0)
