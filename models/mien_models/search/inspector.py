"""Judging a fit: whether it lies on a face, and which of its points are hidden."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from mien_models.arrays import Array, Floats
from mien_models.numerics.forest import Forest
from mien_models.search.cascade import Stage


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


def evidence(stage: Stage, sights: Floats) -> Array:
    """(anchors * values,) bytes: each anchor's sights, and the stage's view of its visibility."""
    linear = stage.visibility(sights.ravel())
    values = np.column_stack([sights * 900, linear * 160 + 40]).ravel()
    return np.asarray(np.clip(values, 0, 255), np.uint8)
