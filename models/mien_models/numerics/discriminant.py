"""Canonical discriminant functions, which part what tells people apart from what does not."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component


@component("discriminant", "functions separations")
@dataclass(frozen=True)
class Discriminant:
    """Equation 5, d = A b, scaled so that the common covariance of d is the identity.

    Squared distance between discriminant parameters is then equation 4's Mahalanobis distance.
    Leading axes stack independent discriminants.
    """

    functions: Floats
    """(..., k, n): the paper's A."""
    separations: Floats
    """(..., k), falling: each function's variance between people, over that within one."""

    @classmethod
    def fit(cls, b: Floats, people: Array, count: int, shrinkage: float) -> Self:
        """From (m, ..., n) parameters. `shrinkage` adds that share of the mean variance to each."""
        centres, within = common_covariance(b, people)
        n = b.shape[-1]
        floor = shrinkage * np.linalg.trace(within)[..., None, None] / n + 1e-12
        whitening = np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(n)))
        spread = whitening @ _covariance(centres - centres.mean(axis=0)) @ whitening.mT
        separations, axes = np.linalg.eigh(spread)
        functions = (axes.mT @ whitening)[..., ::-1, :][..., :count, :]
        separations = np.maximum(separations[..., ::-1][..., :count], 0)
        return cls(np.ascontiguousarray(functions, np.float32), separations.astype(np.float32))

    def __call__(self, b: Floats) -> Floats:
        d: Floats = np.matvec(self.functions, b)
        return d

    def suppress(self, b: Floats) -> Floats:
        """The parameters without their within-class variation."""
        kept = self(b) * self.separations**2 / (self.separations**2 + 1)
        standard: Floats = np.matvec(np.linalg.pinv(self.functions), kept)
        return standard


def common_covariance(b: Floats, people: Array) -> tuple[Floats, Floats]:
    """Each person's centroid, in sorted order, and the covariance about the centroids."""
    names, index = np.unique(people, return_inverse=True)
    centres = np.array([b[index == person].mean(axis=0) for person in range(len(names))])
    return centres, _covariance(b - centres[index]) * len(b) / max(len(b) - len(names), 1)


def _covariance(deviations: Floats) -> Floats:
    rows = np.ascontiguousarray(np.moveaxis(deviations, 0, -2))
    return np.asarray(rows.mT @ rows / len(deviations), np.float64)
