"""Normal distributions, and the odds between two of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component

RIDGE = 1e-5


@component("gaussian", "mean covariance")
@dataclass(frozen=True)
class Gaussian:
    """A stack of independent distributions, such as one for each landmark."""

    mean: Floats
    """(stack, 1, n)"""
    covariance: Floats

    @classmethod
    def fit(cls, examples: Floats) -> Self:
        """From (stack, m, n) examples."""
        mean = examples.mean(axis=1, keepdims=True)
        covariance = (examples - mean).mT @ (examples - mean) / examples.shape[1]
        return cls(mean, covariance + RIDGE * np.eye(examples.shape[2], dtype=examples.dtype))

    def log_density(self, x: Floats) -> Floats:
        """Of (stack, m, n) values, but for a constant that depends on n alone."""
        whitening, log_determinant = self._whitening
        white = (x - self.mean) @ whitening
        return np.asarray(log_determinant - np.vecdot(white, white) / 2)

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        matrices = np.linalg.inv(np.linalg.cholesky(self.covariance)).mT.copy()
        return matrices, np.linalg.slogdet(matrices).logabsdet[:, None]


@component("log-odds", "slopes offsets")
@dataclass(frozen=True)
class LogOdds:
    """Of independent questions, each from one number that is normal for either answer."""

    slopes: Floats
    offsets: Floats

    @classmethod
    def fit(cls, values: Floats, truth: Array, prior: float = 0) -> Self:
        """From (m, questions) values and answers. `prior` is the log-odds before the number."""
        yes, no = (
            np.sum(values * side, axis=0) / np.maximum(side.sum(axis=0), 1)
            for side in (truth, ~truth)
        )
        slopes = (yes - no) / (np.var(values - np.where(truth, yes, no), axis=0) + RIDGE)
        return cls(slopes, prior - slopes * (yes + no) / 2)

    def __call__(self, values: Floats) -> Floats:
        return self.slopes * values + self.offsets
