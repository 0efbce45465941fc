"""Judging a fit: whether it lies on a face, and which of its points are hidden."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from mien_models.arrays import Array, Floats, kernel
from mien_models.numerics.forest import Forest
from mien_models.numerics.linear import MapArrays, apply


@dataclass(frozen=True)
class Inspector:
    face: Forest
    seen: tuple[Forest, ...]
    """One for each anchor."""

    def likeness(self, evidence: Array) -> float:
        """The log-odds of a face."""
        return float(self.face.score(evidence[None])[0])

    def visible(self, evidence: Array) -> Floats:
        """The chance that each anchor is uncovered."""
        chance: Floats = expit(self._seen.each(evidence, len(self.seen)))
        return chance

    @cached_property
    def _seen(self) -> Forest:
        return Forest.joined(self.seen)


@kernel
def evidence(sights: Floats, visibility: MapArrays) -> Array:
    """(anchors * values,) bytes: each anchor's sights, and a stage's view of its visibility."""
    estimates = apply(visibility, sights.ravel())
    values = np.empty((len(sights), sights.shape[1] + 1), np.uint8)
    for anchor in range(len(sights)):
        for i in range(sights.shape[1]):
            values[anchor, i] = min(sights[anchor, i] * np.float32(900), np.float32(255))
        values[anchor, -1] = min(max(estimates[anchor] * 160 + 40, 0), 255)
    return values.ravel()
