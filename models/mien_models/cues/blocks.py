"""The comparison that the papers' cues share: many small blocks, each seen or hidden.

Each block has a flexible model and discriminant functions. Its discriminant parameters are
scaled to unit length, so that their dot product is 1 less half the Mahalanobis distance.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.numerics.compiling import kernel
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel
from mien_models.numerics.linear import blend, dots

ONE = 127


@component("block-metric", "pca discriminant common stranger_mean stranger_deviation")
@dataclass(frozen=True)
class BlockMetric:
    flexible: FlexibleModel
    discriminant: Discriminant
    common: Array
    """(c, blocks * k) float16: the orthonormal patterns that unrelated faces most often share,
    such as blur, spectacles or a smile. A probe is compared without them."""
    stranger_mean: float
    stranger_deviation: float

    @property
    def layout(self) -> tuple[int, int]:
        """How many blocks, and how many values in each."""
        blocks, k, _ = self.discriminant.functions.shape
        return blocks, k

    def encode(self, values: Floats, visible: Floats) -> Array:
        """Each block's direction, as long as the block is visible."""
        centred = np.asarray(values - self.flexible.mean, np.float32)
        return _scaled(_projected(self._projection, centred), visible.astype(np.float32))

    def merge(self, descriptors: Array) -> Array:
        blocks = descriptors.reshape(len(descriptors), *self.layout).astype(np.float32)
        return _scaled(blocks.sum(axis=0), np.linalg.norm(blocks, axis=2).max(axis=0) / ONE)

    def seen(self, descriptor: Array) -> float:
        """How visible the blocks are on average."""
        return _seen(descriptor.reshape(self.layout), 1)

    def distinctive(self, descriptor: Array) -> Floats:
        """(blocks, k): the descriptor less its common patterns."""
        return _distinctive(descriptor.reshape(self.layout), self._common)

    def agreement(self, probe: Array, subjects: Array) -> Floats:
        """The root mean square of the blocks' positive dot products."""
        seen = _seen(probe.reshape(self.layout), 4) + 1e-3
        return _agreement(self.distinctive(probe), subjects) / float(ONE * seen**0.4)

    @cached_property
    def _projection(self) -> Floats:
        return self.discriminant.functions @ self.flexible.modes

    @cached_property
    def _common(self) -> Floats:
        return self.common.astype(np.float32)


@dataclass(frozen=True)
class BlockCue(ABC):
    """A cue that only has to say how its blocks are measured."""

    name: ClassVar[str]
    needs_colour: ClassVar[bool] = False
    metric: BlockMetric
    fusion_weight: float
    origin: float
    unit: float
    """The zero and unit of evidence, in deviations of the training strangers' agreement.

    Strangers who share a camera are more alike than those, and their tail is longer.
    """

    @abstractmethod
    def measure(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        """The (blocks, n) values, and how visible each block is."""

    @property
    def size(self) -> int:
        blocks, k = self.metric.layout
        return blocks * k

    @property
    def subject_size(self) -> int:
        return self.size

    def describe(self, aligned: AlignedFace) -> Array:
        return self.metric.encode(*self.measure(aligned))

    def merge(self, descriptors: Array) -> Array:
        return self.metric.merge(descriptors)

    def compare(self, probe: Array, subjects: Array) -> Floats:
        metric = self.metric
        z = (metric.agreement(probe, subjects) - metric.stranger_mean) / metric.stranger_deviation
        return np.asarray((z - self.origin) * ((metric.seen(probe) + 0.05) ** 0.15 / self.unit))

    def weight(self, probe: Array) -> float:
        return self.fusion_weight * self.metric.seen(probe)

    def hash_vector(self, descriptor: Array) -> Floats:
        return self.metric.distinctive(descriptor).ravel()


def clearness(visible: Floats) -> Floats:
    """How far to trust a block: not at all while its being seen is in doubt."""
    return np.interp(visible, (0.6, 0.95), (0, 1))


@kernel
def _projected(matrices: Floats, blocks: Floats) -> Floats:
    result = np.empty(matrices.shape[:2], np.float32)
    for block in range(len(blocks)):
        for i, value in enumerate(dots(matrices[block], blocks[block])):
            result[block, i] = value
    return result


@kernel
def _length(block: Array) -> float:
    total = np.float32(0)
    for i in range(len(block)):
        total += np.float32(block[i]) ** 2
    return float(np.sqrt(total))


@kernel
def _scaled(blocks: Floats, lengths: Floats) -> Array:
    result = np.empty(blocks.shape, np.int8)
    for block in range(len(blocks)):
        gain = ONE * lengths[block] / (_length(blocks[block]) + 1e-9)
        for i in range(blocks.shape[1]):
            result[block, i] = np.rint(blocks[block, i] * gain)
    return result.ravel()


@kernel
def _seen(blocks: Array, power: int) -> float:
    total = 0.0
    for block in range(len(blocks)):
        total += min(_length(blocks[block]) / ONE, 1) ** power
    return total / len(blocks)


@kernel
def _distinctive(blocks: Array, common: Floats) -> Floats:
    kept = blocks.astype(np.float32)
    shared = blend(dots(common, kept.ravel()), common).reshape(kept.shape)
    for block in range(len(blocks)):
        gain = np.float32(min(_length(blocks[block]) / ONE, 1) / ONE)
        for i in range(blocks.shape[1]):
            kept[block, i] = (kept[block, i] - shared[block, i]) * gain
    return kept


@kernel
def _agreement(probe: Floats, subjects: Array) -> Floats:
    blocks, k = probe.shape
    flat = probe.ravel()
    result = np.empty(len(subjects), np.float32)
    for subject in range(len(subjects)):
        row = np.ascontiguousarray(subjects[subject])
        total = np.float32(0)
        for block in range(blocks):
            dot = np.float32(0)
            for i in range(k):
                at = np.uint32(block * k + i)
                dot += flat[at] * np.float32(row[at])
            total += max(dot, np.float32(0)) ** 2
        result[subject] = np.sqrt(total / blocks)
    return result
