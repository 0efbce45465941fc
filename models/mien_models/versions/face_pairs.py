"""An embedder's vectors of some labelled faces, and how far apart they lie."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mien_models.arrays import Array, Floats, Indices, Pixels
from mien_models.networks.chips import Occlusion
from mien_models.networks.embedder import Embedder, unit
from mien_models.versions.calibration_faces import CalibrationFace


@dataclass(frozen=True)
class EmbeddedFaces:
    chips: list[Pixels]
    people: Indices
    """(faces, 2): see `CalibrationFace.people`."""
    outputs: Floats
    """Of the network, at their own length."""

    @classmethod
    def of(cls, embedder: Embedder, faces: Sequence[CalibrationFace]) -> Self:
        chips = [embedder.cut(face.picture, face.points, Occlusion.WHOLE) for face in faces]
        return cls(chips, np.array([face.people for face in faces]), outputs_of(embedder, chips))

    def every(self, step: int) -> "EmbeddedFaces":
        return EmbeddedFaces(self.chips[::step], self.people[::step], self.outputs[::step])

    @cached_property
    def vectors(self) -> Floats:
        return unit(self.outputs)

    @cached_property
    def distances(self) -> Floats:
        return squared_distances(self.vectors, self.vectors)

    @cached_property
    def strangers(self) -> Array:
        """Two morphs that share a person are not."""
        people = self.people
        return np.asarray((people[:, None, :, None] != people[None, :, None, :]).all(axis=(2, 3)))

    @cached_property
    def genuine(self) -> Array:
        """Which pairs are two photos of one face."""
        same = (self.people[:, None] == self.people).all(axis=2)
        return np.asarray(same & ~np.eye(len(same), dtype=bool))

    @property
    def contrast(self) -> float:
        """How much farther strangers lie than a face's other photos, in strangers' deviations."""
        others = self.distances[self.strangers]
        return float((others.mean() - self.distances[self.genuine].mean()) / (others.std() + 1e-6))

    def galleries(self) -> Iterator[Indices]:
        """Lists of one photo of each face, which together hold every photo."""
        _, owners = np.unique(self.people, axis=0, return_inverse=True)
        photos = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
        for turn in range(max(map(len, photos))):
            yield np.array([own[turn % len(own)] for own in photos])

    def rank_1(self) -> float:
        """The share of photos that lie nearer to their own face in a gallery than to others."""
        outcomes = []
        for gallery in self.galleries():
            own, other = (
                np.where(pairs, self.distances, np.inf)[:, gallery].min(axis=1)
                for pairs in (self.genuine, self.strangers)
            )
            outcomes.append((own < other)[np.isfinite(own)])
        return float(np.concatenate(outcomes).mean())


def outputs_of(embedder: Embedder, chips: Iterable[Pixels]) -> Floats:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.array(list(pool.map(embedder.output, chips)))


def squared_distances(some: Floats, others: Floats) -> Floats:
    """Between unit vectors."""
    return np.maximum(2 - 2 * some @ others.T, 0)
