"""Judging a fit: whether it lies on a face, and which of its points are hidden."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.numerics.boosted_trees import BoostedTrees
from mien_models.numerics.compiling import kernel
from mien_models.numerics.linear import MapArrays, apply
from mien_models.numerics.logistic import chances


@component("fit-classifier", "face visibility")
@dataclass(frozen=True)
class FitClassifier:
    face: BoostedTrees
    seen: tuple[BoostedTrees, ...]
    """One for each anchor."""

    def log_odds(self, evidence: Array) -> float:
        """That the fit lies on a face."""
        return float(self.face.score(evidence[None])[0])

    def visible(self, evidence: Array) -> Floats:
        """The chance that each anchor is uncovered."""
        return chances(self._seen.each(evidence, len(self.seen)))

    @cached_property
    def _seen(self) -> BoostedTrees:
        return BoostedTrees.joined(self.seen)


@kernel
def evidence(features: Floats, visibility: MapArrays) -> Array:
    """(anchors * values,) bytes: each anchor's features, and a stage's view of its visibility."""
    estimates = apply(visibility, features.ravel())
    values = np.empty((len(features), features.shape[1] + 1), np.uint8)
    for anchor in range(len(features)):
        for i in range(features.shape[1]):
            values[anchor, i] = min(features[anchor, i] * np.float32(900), np.float32(255))
        values[anchor, -1] = min(max(estimates[anchor] * 160 + 40, 0), 255)
    return values.ravel()
