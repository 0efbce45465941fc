"""Growing trees by Newton boosting on the logistic loss."""

import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.numerics.boosted_trees import BoostedTrees
from mien_models.numerics.compiling import kernel
from mien_models.numerics.logistic import chances

BIN_WIDTH = 8
FEATURES_TRIED = 96
EXAMPLES_TRIED = 8000
RATE = 0.25


def boost(
    yes: Array, no: Array, trees: int, depth: int, rng: np.random.Generator, slack: float = 1e3
) -> BoostedTrees:
    """Trees that tell (m, features) byte rows `yes` from `no`, the two weighing the same.

    A scan gives up on an example that is `slack` behind nearly every `yes`.
    """
    bins = np.ascontiguousarray(np.concatenate([yes, no]).T) // BIN_WIDTH
    truth = np.arange(bins.shape[1]) < len(yes)
    weights = np.where(truth, 1 / len(yes), 1 / len(no)) * len(truth) / 2
    nodes = 2**depth - 1
    ensemble = BoostedTrees(
        np.zeros((trees, nodes), np.uint32),
        np.zeros((trees, nodes), np.uint8),
        np.zeros((trees, nodes + 1), np.float32),
        np.zeros(trees, np.float32),
    )
    scores = np.zeros(len(truth))
    for tree in range(trees):
        chance = chances(scores)
        slope, curvature = weights * (truth - chance), weights * chance * (1 - chance)
        # The examples that are still wrong choose the splits; all of them set the leaves.
        odds = np.minimum(1, np.abs(slope) * EXAMPLES_TRIED / (np.abs(slope).sum() + 1e-30))
        drawn = np.flatnonzero(rng.random(len(odds)) < odds)
        tried = rng.choice(len(bins), min(FEATURES_TRIED, len(bins)), replace=False)
        moments = np.column_stack([slope[drawn], curvature[drawn]]) / odds[drawn, None]
        features, cuts, leaf = _grow(bins, tried, drawn, moments, depth)
        step = np.bincount(leaf, slope, nodes + 1) / (np.bincount(leaf, curvature, nodes + 1) + 2)
        ensemble.features[tree] = features
        ensemble.thresholds[tree] = (cuts + 1) * BIN_WIDTH - 1
        ensemble.leaves[tree] = RATE * np.clip(step, -3, 3)
        scores += ensemble.leaves[tree][leaf]
        ensemble.floors[tree] = np.quantile(scores[: len(yes)], 0.01) - slack
    return ensemble


@kernel
def _grow(
    bins: Array, tried: Indices, drawn: Indices, moments: Floats, depth: int
) -> tuple[Indices, Indices, Indices]:
    """One tree, level by level: its features, its cuts, and the leaf of every example."""
    features = np.zeros(2**depth - 1, np.int64)
    cuts = np.zeros(2**depth - 1, np.int64)
    place = np.zeros(bins.shape[1], np.int64)
    for level in range(depth):
        width = 2**level
        best = np.full(width, -1.0)
        places = place[drawn]
        for feature in tried:
            sums = np.zeros((width, 256 // BIN_WIDTH, 2))
            column = bins[feature]
            for i in range(len(drawn)):
                value = column[drawn[i]]
                sums[places[i], value, 0] += moments[i, 0]
                sums[places[i], value, 1] += moments[i, 1]
            for node in range(width):
                slope, curvature = sums[node, :, 0].sum(), sums[node, :, 1].sum()
                left_slope = left_curvature = 0.0
                for cut in range(sums.shape[1] - 1):
                    left_slope += sums[node, cut, 0]
                    left_curvature += sums[node, cut, 1]
                    gain = left_slope**2 / (left_curvature + 2)
                    gain += (slope - left_slope) ** 2 / (curvature - left_curvature + 2)
                    if gain > best[node]:
                        best[node] = gain
                        features[width - 1 + node], cuts[width - 1 + node] = feature, cut
        for i in range(len(place)):
            at = width - 1 + place[i]
            place[i] = 2 * place[i] + (bins[features[at], i] > cuts[at])
    return features, cuts, place
