"""A deformable template: its potentials epoch by epoch, and the parameters it may end with."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mien_models.arrays import Floats
from mien_models.templates.energy import Energy, descend
from mien_models.templates.fields import Field, Patch
from mien_models.templates.geometry import PARAMETERS, RESOLUTION, SAMPLES, THETA, Part


@dataclass(frozen=True)
class Epoch:
    moves: tuple[int, ...]
    """The parameters that descend."""
    attractions: dict[tuple[Part, Field], float]
    """The coefficient with which each part seeks high values of a field."""
    alpha: float = 0
    """The share of each part that is trimmed from its mean."""


class Spring(NamedTuple):
    """Holds a weighted sum of parameters near `rest`, or near its first value if that is None."""

    weights: dict[int, float]
    give: float
    """The stretch that costs half a unit of energy."""
    rest: float | None = None


class Limit(NamedTuple):
    """The range of a weighted sum of parameters over real faces."""

    name: str
    weights: dict[int, float]
    low: float
    high: float


class Fit(NamedTuple):
    failure: str | None
    energy: float
    parameters: Floats


@dataclass(frozen=True)
class Template:
    epochs: tuple[Epoch, ...]
    springs: tuple[Spring, ...]
    limits: tuple[Limit, ...]

    def fit(self, patch: Patch, guess: Floats, start: Floats, first_epoch: int = 0) -> Fit:
        """Descend from `start`, on springs that are anchored to `guess`."""
        rests = np.array(
            [
                row @ guess if spring.rest is None else spring.rest / spring.give
                for spring, row in zip(self.springs, self._springs, strict=True)
            ]
        )
        p, level = start.copy(), 0.0
        for potentials, units in self._tables[first_epoch:]:
            level = descend(Energy(*potentials, self._springs, rests), patch.fields, p, units)
        return Fit(self.implausible(p), level, p)

    def implausible(self, p: Floats) -> str | None:
        for name, weights, low, high in self.limits:
            if not low <= sum(weight * p[k] for k, weight in weights.items()) <= high:
                return f"implausible_{name}"
        return None

    @cached_property
    def _springs(self) -> Floats:
        return np.array([vector(spring.weights) / spring.give for spring in self.springs])

    @cached_property
    def _tables(self) -> list[Any]:
        tables = []
        for epoch in self.epochs:
            parts, fields = np.array(list(epoch.attractions)).T.copy()
            coefficients = np.array(list(epoch.attractions.values()), float)
            units = vector({k: 4 if k == THETA else 1 for k in epoch.moves}) / RESOLUTION
            tables.append(((parts, fields, coefficients, round(epoch.alpha * SAMPLES)), units))
        return tables


def vector(values: dict[int, float]) -> Floats:
    """Parameters from their indices; the others are 0."""
    p = np.zeros(PARAMETERS)
    p[list(values)] = list(values.values())
    return p


def best(fits: Iterable[Fit]) -> Fit:
    """The plausible fit of lowest energy, if any is plausible."""
    return min(fits, key=lambda fit: (fit.failure is not None, fit.energy))
