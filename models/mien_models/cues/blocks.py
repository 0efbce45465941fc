"""The comparison that the appearance cues share: many small blocks, each seen or hidden.

Each block's values are projected on its discriminant functions and scaled to unit length, so that
a dot product falls as the Mahalanobis distance rises. They are then scaled by how visible the
block is.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Array, Floats, Indices
from mien_models.bundle.components import component
from mien_models.numerics.compiling import kernel
from mien_models.numerics.linear import dots

ONE, SHORT_ONE = 127, 32767
FRONTAL, TURNED = 28, 16
"""In degrees of yaw: a subject's frontal centroid has the photos up to the first, and their turned
centroid those from the second."""
WEAKER_SIDE = 0.3
"""A probe is compared as it is and in a mirror. The less similar of the two has this weight."""
BLUR_TRUST = (0.12, 0.2), (0.7, 1)
"""By sharpness. Two blurred strangers are more alike than two sharp ones."""
HIDDEN_GAIN = 0.35
"""Strangers' similarity to a partly hidden probe varies less, by this power of the share seen."""


@component("block-metric", "mean projection counterparts reflection nuisance")
@dataclass(frozen=True)
class BlockMetric:
    """A descriptor is the blocks' int8 parameters, and then the face's yaw in degrees."""

    mean: Floats
    """(blocks, n)"""
    projection: Array
    """(blocks, k, n): from a block's values to its discriminant parameters."""
    counterparts: Indices
    """The block that each one becomes in a mirror."""
    reflection: Array
    """(blocks, k, k): from the counterpart's parameters to the block's in the mirrored face."""
    nuisance: Array
    """(c, blocks * k): orthonormal directions across all blocks, such as those of blur, spectacles
    or a smile, which are left out of every comparison."""

    @property
    def size(self) -> int:
        blocks, k, _ = self.projection.shape
        return int(blocks * k + 1)

    def encode(self, values: Floats, visible: Floats, yaw: float) -> Array:
        parameters = _projected(self._projection, np.asarray(values - self.mean, np.float32))
        return _packed(parameters * (visible / (_lengths(parameters) + 1e-9))[:, None], yaw)

    def blocks(self, descriptors: Array) -> Floats:
        """(..., blocks, k), each as long as it is visible."""
        shape = (*descriptors.shape[:-1], *self.projection.shape[:2])
        return np.asarray(descriptors[..., :-1].reshape(shape) * np.float32(1 / ONE))

    def merge(self, descriptors: Array) -> Array:
        """The frontal centroid and the turned one. If either has no photo, the other stands in."""
        yaws = np.abs(descriptors[:, -1].astype(int))
        frontal, turned = yaws <= FRONTAL, yaws >= TURNED
        if not (frontal.any() and turned.any() and (frontal != turned).any()):
            return np.tile(self._centroid(descriptors), 2)
        return np.concatenate([self._centroid(descriptors[pose]) for pose in (frontal, turned)])

    def visibility(self, descriptor: Array) -> tuple[float, float]:
        """The blocks' mean and greatest."""
        return _visibility(descriptor[:-1].reshape(len(self.mean), -1))

    def directions(self, descriptor: Array) -> Floats:
        """Unit vectors of the face and of its mirror image, without the nuisance directions."""
        blocks = self.blocks(descriptor)
        mirrored = _projected(self._reflection, blocks[self.counterparts])
        return _without(np.array([blocks, mirrored]).reshape(2, -1), self._nuisance)

    def similarity(self, probe: Array, subjects: Array) -> Floats:
        """To each subject's nearer centroid: about a cosine."""
        scale = ONE * np.sqrt(len(self.mean)) * (1 + WEAKER_SIDE)
        direct, mirrored = self.directions(probe)
        return _similarity(direct, mirrored, subjects) / float(scale)

    def _centroid(self, descriptors: Array) -> Array:
        """As long as its blocks are visible, so that the number of photos leaves strangers' spread
        alone."""
        blocks = self.blocks(descriptors)
        length = np.linalg.norm(_lengths(blocks).max(axis=0))
        centroid = _without(blocks.sum(axis=0).reshape(1, -1), self._nuisance)[0] * length
        return _packed(centroid, np.abs(descriptors[:, -1].astype(int)).mean())

    @cached_property
    def _projection(self) -> Array:
        """Each block's has a scale of its own, which its unit length undoes."""
        peaks = np.abs(self.projection).max(axis=(1, 2), keepdims=True).astype(np.float32) + 1e-12
        return _shorts(self.projection / peaks)

    @cached_property
    def _reflection(self) -> Array:
        """At any scale, as the mirrored face is made a unit vector."""
        return _shorts(self.reflection / np.float32(np.abs(self.reflection).max() + 1e-4))

    @cached_property
    def _nuisance(self) -> Array:
        return _shorts(self.nuisance)


@dataclass(frozen=True)
class BlockCue(ABC):
    """One kind of evidence of identity. A photo's descriptor is `size` int8 values."""

    name: ClassVar[str]
    metric: BlockMetric
    fusion_weight: float
    origin: float
    unit: float
    """The mean and the deviation of strangers' similarity."""

    @abstractmethod
    def measure(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        """The (blocks, n) values, and how visible each block is."""

    @property
    def size(self) -> int:
        return self.metric.size

    @property
    def subject_size(self) -> int:
        return 2 * self.size

    def describe(self, aligned: AlignedFace) -> Array:
        values, visible = self.measure(aligned)
        trust = np.interp(aligned.sharpness, *BLUR_TRUST)
        return self.metric.encode(values, trust * visible, aligned.yaw)

    def merge(self, descriptors: Array) -> Array:
        return self.metric.merge(descriptors)

    def compare(self, probe: Array, subjects: Array) -> Floats:
        """The evidence for each row of `subjects`: a z-score among typical strangers."""
        mean, most = self.metric.visibility(probe)
        gain = (0.9 / (mean / (most + 1e-6) + 0.05)) ** HIDDEN_GAIN
        similarity = self.metric.similarity(probe, subjects)
        return np.asarray((similarity - self.origin) * (gain / self.unit))

    def weight(self, probe: Array) -> float:
        return self.fusion_weight * self.metric.visibility(probe)[0]


def clearness(visible: Floats) -> Floats:
    """How far to trust a block: not at all while its being seen is in doubt."""
    return np.interp(visible, (0.6, 0.95), (0, 1))


def _lengths(blocks: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(blocks, blocks)))


def _shorts(values: Array) -> Array:
    """Values from -1 to 1 in 16 bits. Reading the matrices takes longer than multiplying them."""
    return np.asarray(np.rint(values.astype(np.float32) * SHORT_ONE), np.int16)


def _packed(parameters: Floats, yaw: float) -> Array:
    return np.asarray(np.rint(np.append(parameters * ONE, yaw)).clip(-ONE, ONE), np.int8)


@kernel
def _projected(matrices: Array, blocks: Floats) -> Floats:
    result = np.empty(matrices.shape[:2], np.float32)
    for block in range(len(blocks)):
        for i, value in enumerate(dots(matrices[block], blocks[block])):
            result[block, i] = value / SHORT_ONE
    return result


@kernel
def _visibility(blocks: Array) -> tuple[float, float]:
    total = most = 0.0
    for block in range(len(blocks)):
        squares = np.float32(0)
        for i in range(blocks.shape[1]):
            squares += np.float32(blocks[block, i]) ** 2
        seen = min(np.sqrt(squares) / ONE, 1.0)
        total, most = total + seen, max(most, seen)
    return total / len(blocks), most


@kernel
def _without(vectors: Floats, nuisance: Array) -> Floats:
    """Unit vectors. Each direction is read from memory once, for all of them."""
    kept, direction = vectors.copy(), np.empty(vectors.shape[1], np.float32)
    for row in range(len(nuisance)):
        for i in range(len(direction)):
            direction[i] = np.float32(nuisance[row, i]) * np.float32(1 / SHORT_ONE)
        for vector, share in enumerate(dots(vectors, direction)):
            for i in range(kept.shape[1]):
                kept[vector, i] -= share * direction[i]
    for vector in range(len(kept)):
        gain = 1 / (np.sqrt(dots(kept, kept[vector])[vector]) + 1e-9)
        for i in range(kept.shape[1]):
            kept[vector, i] *= gain
    return kept


@kernel
def _similarity(direct: Floats, mirrored: Floats, subjects: Array) -> Floats:
    result = np.full(len(subjects), -np.inf, np.float32)
    for subject in range(len(subjects)):
        for centroid in np.ascontiguousarray(subjects[subject]).reshape(2, -1):
            one = other = np.float32(0)
            for i in range(len(direct)):
                one += direct[i] * np.float32(centroid[i])
                other += mirrored[i] * np.float32(centroid[i])
            both = max(one, other) + WEAKER_SIDE * min(one, other)
            result[subject] = max(result[subject], both)
    return result
