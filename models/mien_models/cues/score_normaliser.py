"""What distances between an embedder's vectors mean, learned from photos of a few people.

An embedder draws blurred, dark and covered faces together, whoever they show. So a probe's
distances are divided by a scale that is read from its own vector. Strangers then lie about
equally far away in every condition, and one threshold holds for all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from mien_models.arrays import Array, Floats, Indices, Pixels
from mien_models.bundle.components import component
from mien_models.errors import DataError
from mien_models.networks.chips import Chip, Occlusion
from mien_models.networks.embedder import Embedder, unit

MIN_PEOPLE = 5
TAIL = np.array([0.1, 0.005])
"""The shares of nearest strangers whose distances fix a normal curve."""
RIDGE = 0.1


@component("score-normaliser", "centre step slope clear_scale level spread separation shading")
@dataclass(frozen=True)
class ScoreNormaliser:
    centre: Floats
    step: float
    """Of a stored vector's int8 values, which count from the centre."""
    slope: Floats
    """The logarithm of a probe's scale is its offset from the centre times this."""
    clear_scale: float
    """That of clear photos, and the most that any probe gets."""
    level: float
    spread: float
    """Of strangers' scaled distances."""
    separation: float
    """The evidence that a person's photo typically gives for their other photos."""
    shading: float
    """How far painted lenses typically move the vector of a face with bare eyes."""

    @classmethod
    def fit(cls, embedder: Embedder, chips: Sequence[Pixels], names: Sequence[str]) -> Self:
        """From uncovered faces, and whose each is."""
        people, rng = _numbered(names), np.random.default_rng(0)
        vectors = np.array(
            [[embedder.embed(harm(embedder.chip, c, rng)) for c in chips] for harm in _DEGRADATIONS]
        )
        tails = np.array([np.quantile(_distances(x, people)[1], TAIL[-1]) for x in vectors])
        if tails.min() < 1e-4:
            raise DataError("The embedder gives different people's photos the same vector.")
        centre = vectors.mean(axis=(0, 1))
        slope = _regress(np.concatenate(vectors - centre), np.repeat(np.log(tails), len(chips)))

        clear, shaded = vectors[0], vectors[_DEGRADATIONS.index(_Degradation(Occlusion.SHADED))]
        clear_scale = float(np.exp((clear.mean(axis=0) - centre) @ slope))
        own, others = (apart / clear_scale for apart in _distances(clear, people))
        spread, level = np.polyfit(ndtri(TAIL), np.quantile(others, TAIL), 1)
        spread *= np.sqrt(1 + MIN_PEOPLE / (people.max() + 1))  # Few people show little of a tail.
        return cls(
            centre=centre,
            step=float(np.abs(vectors - centre).max() / 100),
            slope=slope.astype(np.float32),
            clear_scale=clear_scale,
            level=float(level),
            spread=float(spread),
            separation=float((level - np.median(own)) / spread),
            shading=float(np.median(np.linalg.norm(clear - shaded, axis=1))),
        )

    def store(self, vectors: Floats) -> Array:
        return np.clip(np.rint((vectors - self.centre) / self.step), -127, 127).astype(np.int8)

    def restore(self, stored: Array) -> Floats:
        return np.asarray(stored * np.float32(self.step) + self.centre)

    def evidence(self, probe: Array, people: Array) -> Floats:
        """By how many of their deviations each stored vector is nearer than strangers are."""
        offset = probe.astype(np.float32)
        scale = min(np.exp(self.step * (offset @ self.slope)), self.clear_scale)
        apart = self.step * np.sqrt(np.vecdot(gaps := people - offset, gaps))
        return np.asarray((self.level - apart / scale) / self.spread)


def contrast(embedder: Embedder, chips: Sequence[Pixels], names: Sequence[str]) -> float:
    """How much farther strangers lie than a person's own photos, in strangers' deviations."""
    people = _numbered(names)
    own, others = _distances(np.array([embedder.embed(chip) for chip in chips]), people)
    return float((others.mean() - own.mean()) / (others.std() + 1e-6))


def _numbered(names: Sequence[str]) -> Indices:
    _, people, counts = np.unique(names, return_inverse=True, return_counts=True)
    if (enough := (counts > 1).sum()) < MIN_PEOPLE:
        raise DataError(
            f"Calibration needs {MIN_PEOPLE} people with two usable photos each; it found {enough}."
        )
    return people


def _distances(vectors: Floats, people: Indices) -> tuple[Floats, Floats]:
    """From each photo to the centroid of its person's other photos, and to other people's."""
    member = people[:, None] == np.arange(people.max() + 1)
    sums = member.T @ vectors
    own = np.linalg.norm(vectors - unit(sums[people] - vectors), axis=1)
    return own[member.sum(axis=0)[people] > 1], cdist(vectors, unit(sums))[~member]


def _regress(x: Floats, y: Floats) -> Floats:
    gram = x.T @ x.astype(np.float64)
    ridge = RIDGE * gram.diagonal().mean() * np.eye(len(gram))
    return np.asarray(np.linalg.solve(gram + ridge, x.T @ y))


@dataclass(frozen=True)
class _Degradation:
    view: Occlusion = Occlusion.WHOLE
    blur: float = 0
    """In pupil distances."""
    light: float = 1
    worn: bool = False
    """The cover is of any colour and not quite in place, as people wear them."""

    def __call__(self, chip: Chip, pixels: Pixels, rng: Generator) -> Pixels:
        gap = chip.pupils[1] - chip.pupils[0]
        if self.blur:
            pixels = cv2.GaussianBlur(pixels, (0, 0), self.blur * gap)
        if self.light < 1:
            pixels = _bytes(pixels * self.light + rng.normal(0, 2, pixels.shape))
        if not self.worn:
            return chip.painted(pixels, self.view)
        lightest, lowest = (255, 0.3) if self.view is Occlusion.MASKED else (70, 0.05)
        weave = rng.uniform(0, lightest, 3) + rng.normal(0, 15, (12, 12, 1))
        cloth = _bytes(cv2.resize(weave, pixels.shape[:2]))
        drop = round(rng.uniform(-0.05, lowest) * gap)
        return np.roll(chip.painted(np.roll(pixels, -drop, 0), self.view, cloth), drop, 0)


_DEGRADATIONS = [
    _Degradation(),
    _Degradation(blur=0.03, light=0.5),
    _Degradation(blur=0.06),
    _Degradation(blur=0.1),
    _Degradation(blur=0.16),
    _Degradation(light=0.15),
    _Degradation(blur=0.06, light=0.12),
    _Degradation(Occlusion.MASKED),
    _Degradation(Occlusion.MASKED, blur=0.06, light=0.4),
    _Degradation(Occlusion.MASKED, worn=True),
    _Degradation(Occlusion.SHADED),
    _Degradation(Occlusion.SHADED, blur=0.06, light=0.4),
    _Degradation(Occlusion.SHADED, worn=True),
]


def _bytes(values: Array) -> Pixels:
    return np.clip(values, 0, 255).astype(np.uint8)
