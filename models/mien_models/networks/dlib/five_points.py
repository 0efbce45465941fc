"""dlib's five-point predictor: a cascade of regression trees (Kazemi and Sullivan, 2014).

The points, as the picture shows them: the right eye's outer and inner corner, the left eye's outer
and inner corner, and the base of the nose.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mien_models.arrays import Floats, Indices, Pixels, Points
from mien_models.bundle.components import component
from mien_models.errors import ModelError
from mien_models.imaging.picture import Picture
from mien_models.networks.dlib.layers import CHIP_SIDE
from mien_models.networks.dlib.stream import Stream
from mien_models.numerics.compiling import kernel
from mien_models.numerics.procrustes import Similarity, least_squares

_STAGES, _TREES, _SPLITS, _LEAVES, _PROBES, _COORDINATES = 15, 500, 15, 16, 800, 10

_PLACES = [
    (0.85957, 0.21350),
    (0.64606, 0.22897),
    (0.12058, 0.21373),
    (0.33409, 0.22906),
    (0.49011, 0.62780),
]
IN_CHIP = (0.25 + np.array(_PLACES)) / 1.5 * (CHIP_SIDE - 1)
"""Where dlib puts the points in the ResNet's input."""
_BOX, _MARGIN = 100, 30


@component("five-point-predictor", "start anchors offsets pairs thresholds leaves")
@dataclass(frozen=True)
class FivePoints:
    start: Points
    """(5, 2), in a box from (0, 0) to (1, 1)."""
    anchors: Indices
    """(stages, probes): the point that each probed pixel moves with."""
    offsets: Points
    """(stages, probes, 2): where it lies from that point."""
    pairs: Indices
    """(stages, trees, splits, 2): the two probes whose difference a split tests."""
    thresholds: Floats
    leaves: Floats
    """(stages, trees, leaves, 10): steps of the five points."""

    def __post_init__(self) -> None:
        """The compiled loop checks no index."""
        trees = _STAGES, _TREES
        shapes = [
            (self.start, (5, 2)),
            (self.anchors, (_STAGES, _PROBES)),
            (self.offsets, (_STAGES, _PROBES, 2)),
            (self.pairs, (*trees, _SPLITS, 2)),
            (self.thresholds, (*trees, _SPLITS)),
            (self.leaves, (*trees, _LEAVES, _COORDINATES)),
        ]
        if (
            any(array.shape != shape for array, shape in shapes)
            or not 0 <= self.anchors.min() <= self.anchors.max() < 5
            or not 0 <= self.pairs.min() <= self.pairs.max() < _PROBES
        ):
            raise ModelError("The five-point predictor's trees are damaged.")

    @classmethod
    def read(cls, data: bytes) -> Self:
        stream = Stream(data)
        stream.expect(1, -_COORDINATES, -1)
        start = stream.reals(_COORDINATES).reshape(5, 2)
        numbers = stream.remaining_integers()

        split, leaf = 4, 2 + 2 * _COORDINATES
        tree = 2 + _SPLITS * split + _LEAVES * leaf
        sizes = [1 + _STAGES * (1 + n) for n in (_TREES * tree, _PROBES, 4 * _PROBES)]
        if len(numbers) != sum(sizes):
            stream.refuse("this is not the five-point predictor")
        forests, anchors, offsets = np.split(numbers, np.cumsum(sizes)[:-1])

        def items(lists: Indices, count: int) -> Indices:
            """A list is its length, then its items; here all items are equally long."""
            if (lists[..., 0] != count).any():
                stream.refuse("a list has the wrong length")
            return lists[..., 1:].reshape(*lists.shape[:-1], count, -1)

        trees = items(items(forests, _STAGES), _TREES)
        splits = items(trees[..., : 1 + _SPLITS * split], _SPLITS)
        leaves = items(trees[..., 1 + _SPLITS * split :], _LEAVES)[..., 2:]
        offsets = items(items(offsets, _STAGES), _PROBES)
        return cls(
            start=start,
            anchors=items(items(anchors, _STAGES), _PROBES)[..., 0].astype(np.int16),
            offsets=stream.as_reals(offsets.reshape(_STAGES, _PROBES, 2, 2)),
            pairs=splits[..., :2].astype(np.int16),
            thresholds=stream.as_reals(splits[..., 2:]).astype(np.float32),
            leaves=stream.as_reals(leaves.reshape(*leaves.shape[:3], -1, 2)).astype(np.float32),
        )

    def in_box(self, picture: Picture, box: Similarity) -> Similarity:
        """The chip's pose for the face in a box, to which `box` maps the unit square."""
        frame = box @ Similarity(_BOX, complex(_MARGIN, _MARGIN)).inverse()
        side = _BOX + 2 * _MARGIN
        points = self.predict(picture.sample(frame, (side, side)), _MARGIN, _BOX)
        return Similarity.between(frame(points), IN_CHIP).inverse()

    def refine(self, picture: Picture, chip: Similarity) -> Similarity:
        """A chip's pose from a rough one."""
        return self.in_box(picture, Similarity.between(self.start, chip(IN_CHIP)))

    def predict(self, grey: Pixels, corner: float, side: float) -> Points:
        """The points of the face in the square from (`corner`, `corner`) of the given side."""
        model = self.start, self.anchors, self.offsets, self.pairs, self.thresholds, self.leaves
        return corner + side * _descend(grey, corner, side, *model)


@kernel
def _descend(
    grey: Pixels,
    corner: float,
    side: float,
    start: Points,
    anchors: Indices,
    offsets: Points,
    pairs: Indices,
    thresholds: Floats,
    leaves: Floats,
) -> Points:
    shape = start.copy()
    now = shape.ravel().view(np.complex128)
    probed = np.empty(_PROBES, np.float32)
    nodes = np.empty(_TREES, np.uint32)
    step = np.empty(_COORDINATES, np.float32)
    for stage in range(_STAGES):
        turn, _ = least_squares(start.ravel().view(np.complex128), now, np.ones(len(now)))
        for probe in range(_PROBES):
            offset = complex(offsets[stage, probe, 0], offsets[stage, probe, 1])
            place = (now[np.uint32(anchors[stage, probe])] + turn * offset) * side
            x, y = np.rint(corner + place.real), np.rint(corner + place.imag)
            inside = 0 <= x < grey.shape[1] and 0 <= y < grey.shape[0]
            probed[probe] = grey[np.uint32(y), np.uint32(x)] if inside else 0
        nodes[:] = 0
        for _ in range(4):  # A level of every tree at a time, so that memory reads overlap.
            for tree in range(_TREES):
                node = nodes[tree]
                a = np.uint32(pairs[stage, tree, node, 0])
                b = np.uint32(pairs[stage, tree, node, 1])
                nodes[tree] = 2 * node + 2 - (probed[a] - probed[b] > thresholds[stage, tree, node])
        step[:] = 0
        for tree in range(_TREES):
            leaf = np.uint32(nodes[tree] - _SPLITS)
            for i in range(_COORDINATES):
                step[i] += leaves[stage, tree, leaf, i]
        for i in range(_COORDINATES):
            shape[i // 2, i % 2] += step[i]
    return shape
