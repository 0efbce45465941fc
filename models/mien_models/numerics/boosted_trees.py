"""Boosted decision trees over byte features, scanned with early rejection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.bundle.components import component
from mien_models.numerics.compiling import kernel

REJECTED = -100.0
Trees: TypeAlias = tuple[Array, Floats, Floats]
"""A `BoostedTrees` as a kernel takes it, without its features."""


@component("boosted-trees", "features thresholds leaves floors")
@dataclass(frozen=True)
class BoostedTrees:
    """Complete binary trees in heap order. Their leaves add up to a log-odds."""

    features: Indices
    """(trees, nodes) uint32"""
    thresholds: Array
    """(trees, nodes) uint8: a greater feature goes right."""
    leaves: Floats
    """(trees, nodes + 1)"""
    floors: Floats
    """(trees,): an example whose running sum falls below this is `REJECTED`."""

    @classmethod
    def joined(cls, ensembles: Sequence["BoostedTrees"]) -> "BoostedTrees":
        """Ensembles of one size, end to end."""
        parts = zip(
            *((f.features, f.thresholds, f.leaves, f.floors) for f in ensembles), strict=True
        )
        return cls(*map(np.concatenate, parts))

    def each(self, values: Array, count: int) -> Floats:
        """What each of `count` joined ensembles makes of one example."""
        return _votes(values, self.features, self.thresholds, self.leaves, count)

    def score(self, rows: Array) -> Floats:
        """The log-odds of each row of (m, features) bytes."""
        starts = np.arange(0, rows.size, rows.shape[1], dtype=np.uint32)
        return scan(rows.ravel(), starts, self.features, self.trees)

    @property
    def trees(self) -> Trees:
        return self.thresholds, self.leaves, self.floors


@kernel
def _votes(
    values: Array, features: Indices, thresholds: Array, leaves: Floats, count: int
) -> Floats:
    trees, nodes = features.shape
    at = np.zeros(trees, np.uint32)
    for _ in range(int(np.log2(nodes + 1.5))):
        for tree in range(trees):
            node = at[tree]
            at[tree] = 2 * node + 1 + (values[features[tree, node]] > thresholds[tree, node])
    totals = np.zeros(count, np.float32)
    for ensemble in range(count):
        for tree in range(ensemble * trees // count, (ensemble + 1) * trees // count):
            totals[ensemble] += leaves[tree, at[tree] - nodes]
    return totals


@kernel
def scan(values: Array, starts: Indices, offsets: Indices, ensemble: Trees) -> Floats:
    """Score examples in place: a node reads `values[start + offset]`."""
    # Tree by tree over the survivors, without branches: the examples' loads then overlap.
    thresholds, leaves, floors = ensemble
    trees, nodes = offsets.shape
    depth = int(np.log2(nodes + 1.5))
    scores = np.zeros(len(starts), np.float32)
    alive = np.arange(len(starts), dtype=np.uint32)
    count = len(starts)
    for tree in range(trees):
        where, limit, leaf, floor = offsets[tree], thresholds[tree], leaves[tree], floors[tree]
        kept = np.uint32(0)
        for slot in range(count):
            example = alive[slot]
            start = starts[example]
            node = np.uint32(0)
            for _ in range(depth):
                right = values[start + where[node]] > limit[node]
                node = np.uint32(2 * node + 1 + right)
            scores[example] += leaf[np.uint32(node - nodes)]
            alive[kept] = example
            kept = np.uint32(kept + (scores[example] >= floor))
        count = int(kept)
    survivors = np.full(len(starts), REJECTED, np.float32)
    for slot in range(count):
        survivors[alive[slot]] = scores[alive[slot]]
    return survivors
