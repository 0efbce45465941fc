"""A deformable template: its potentials epoch by epoch, and the parameters it may end with."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from mien_models.arrays import Floats, Indices
from mien_models.deformable.energy import ImagePotentials, InternalPotentials, descend
from mien_models.deformable.fields import Field, Patch
from mien_models.deformable.geometry import PARAMETERS, RESOLUTION, THETA, Element

Sum: TypeAlias = dict[int, float]
"""A weighted sum of parameters: `{B: 1, R: -2}` is b - 2r."""


@dataclass(frozen=True)
class Epoch:
    moves: tuple[int, ...]
    """The parameters that descend."""
    attractions: dict[tuple[Element, Field], float]
    """The coefficient with which each element seeks high values of a field."""
    alpha: float = 0.0
    """The share of each element that its mean leaves out, at either extreme."""

    def potentials(self, patch: Patch) -> ImagePotentials:
        elements, coefficients = self._table
        stored, rises = coefficients[:, : Field.RISE], coefficients[:, Field.RISE].copy()
        sums = (stored @ patch.fields.reshape(Field.RISE, -1)).reshape(-1, *patch.grey.shape)
        return ImagePotentials(elements, sums, patch.fields[Field.PEAK], rises, self.alpha)

    @cached_property
    def _table(self) -> tuple[Indices, Floats]:
        """The elements that are attracted, and a row of coefficients for each."""
        table = np.zeros((len(Element), len(Field)), np.float32)
        for cell, coefficient in self.attractions.items():
            table[cell] = coefficient
        elements = np.flatnonzero(table.any(axis=1))
        return elements, table[elements]

    @cached_property
    def units(self) -> Floats:
        """An angle's lever is about a quarter of the pupil distance."""
        return vector({k: 4 if k == THETA else 1 for k in self.moves}) / RESOLUTION


class Spring(NamedTuple):
    holds: Sum
    give: float
    """The stretch that costs half a unit of energy."""
    rest: float | None = None
    """Where it holds the sum. By default, at its value in the first guess."""


class Limit(NamedTuple):
    """The range of a sum over real faces."""

    name: str
    bounds: Sum
    low: float
    high: float


class Fit(NamedTuple):
    parameters: Floats
    energy: float
    failure: str | None


@dataclass(frozen=True)
class DeformableTemplate:
    epochs: tuple[Epoch, ...]
    springs: tuple[Spring, ...]
    limits: tuple[Limit, ...]

    def fit(self, patch: Patch, guess: Floats, start: Floats, first_epoch: int = 0) -> Fit:
        """Descend from `start`, on springs that are anchored to `guess`."""
        rests = [_value(s.holds, guess) if s.rest is None else s.rest for s in self.springs]
        internal = InternalPotentials(self._sums, np.array(rests), self._gives)
        p, energy = start.copy(), 0.0
        for epoch in self.epochs[first_epoch:]:
            energy = descend(epoch.potentials(patch), internal, p, epoch.units)
        return Fit(p, energy, self.implausible(p))

    def implausible(self, p: Floats) -> str | None:
        """The code of the first limit that the parameters break."""
        for name, bounded, low, high in self.limits:
            if not low <= _value(bounded, p) <= high:
                return f"implausible_{name}"
        return None

    @cached_property
    def _sums(self) -> Floats:
        return np.array([vector(spring.holds) for spring in self.springs])

    @cached_property
    def _gives(self) -> Floats:
        return np.array([spring.give for spring in self.springs])


def best(fits: Iterable[Fit]) -> Fit:
    """The fit of lowest energy, among the plausible ones if there are any."""
    return min(fits, key=lambda fit: (fit.failure is not None, fit.energy))


def vector(values: dict[int, float]) -> Floats:
    """These parameters, with the others at 0."""
    p = np.zeros(PARAMETERS)
    p[list(values)] = list(values.values())
    return p


def _value(weights: Sum, p: Floats) -> float:
    return float(sum(weight * p[k] for k, weight in weights.items()))
