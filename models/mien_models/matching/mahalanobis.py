"""The nearest centroid by Mahalanobis distance, with the common covariance of the enrolled photos.

Probes and centroids are first scaled to a Mahalanobis distance of 1 from the mean face. Their
squared distance is then 2 less twice their cosine, whatever the photos' contrast and number.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.cues.paper import TEMPLATE_TYPE, PaperEncoder
from mien_models.matching.matcher import Match
from mien_models.matching.shortlist import binary_hash
from mien_models.numerics.tails import normal_deviate, student_log_odds


@component("cue-scale", "weight stranger_mean stranger_deviation")
@dataclass(frozen=True)
class CueScale:
    """A cue's fusion weight, and the cosines that it gives strangers at one camera."""

    weight: float
    stranger_mean: float
    stranger_deviation: float


@component("stranger-model", "runners_up level_deviation freedom")
@dataclass(frozen=True)
class StrangerModel:
    """A probe's evidence for other people follows Student's t, about a level of its own."""

    runners_up: int
    """How many of them the level is estimated from."""
    level_deviation: float
    """Between probes. It is what remains unknown when one subject is enrolled."""
    freedom: float

    def scores(self, falling: Floats, population: int) -> Floats:
        """-log10 of the odds that a stranger reaches each evidence with any of `population`."""
        others = falling[1 : self.runners_up + 1]
        expected = [normal_deviate((rank + 1.5) / population) for rank in range(len(others))]
        precision = len(others) + self.level_deviation**-2
        t = (falling - np.sum(others - expected) / precision) / math.sqrt(1 + 1 / precision)
        return student_log_odds(t, self.freedom) - math.log10(population)


@component(
    "mahalanobis-matcher",
    "encoder cues strangers correlation training_photos most_photos least_own own_share"
    " hash_bits shortlist",
)
@dataclass(frozen=True)
class MahalanobisMatcher:
    encoder: PaperEncoder
    cues: dict[str, CueScale]
    strangers: StrangerModel
    correlation: float = 0.5
    """Between two cues' evidence about strangers."""
    training_photos: float = 100
    """The common covariance of training, which is the identity, counts as so many photos."""
    most_photos: int = 16
    """How many of a subject's photos add to the common covariance. All add to the centroid."""
    least_own: float = -1
    own_share: float = 0.35
    """A photo shows somebody else if its evidence for the subject's other photos is under
    `least_own` plus this share of what is usual among them."""
    hash_bits: int = 1024
    shortlist: int = 256

    def subject(self, templates: Sequence[bytes]) -> Array:
        """The centroid, then one row for each degree of freedom of the photos about it."""
        photos = _parameters(templates)
        some = photos[: self.most_photos]
        # Helmert contrasts, whose scatter is that of the photos about their mean.
        earlier = np.arange(1, len(some))[:, None]
        contrasts = (some.cumsum(axis=0)[:-1] / earlier - some[1:]) / np.sqrt(1 + 1 / earlier)
        return np.vstack([photos.mean(axis=0), contrasts], dtype=np.float32)

    def fuse(self, templates: Sequence[bytes]) -> bytes:
        return np.asarray(_parameters(templates).mean(axis=0), TEMPLATE_TYPE).tobytes()

    def binary_hash(self, template: bytes) -> bytes:
        return binary_hash(self.hash_query(template))

    def hash_query(self, template: bytes, cues: Sequence[str] | None = None) -> Floats:
        """A cosine transform, which spreads each parameter over all the bits."""
        (photo,) = _parameters([template])
        parts = [self.cues[cue].weight * _unit(photo[at]) for cue, at in self.encoder.spans.items()]
        return np.fft.rfft(np.concatenate(parts), n=2 * self.hash_bits).real[1:]

    def gallery(self, subjects: Sequence[Array], population: int) -> "MahalanobisGallery":
        centroids = np.array([subject[0] for subject in subjects])
        contrasts = np.concatenate([subject[1:] for subject in subjects])
        spaces = {
            cue: _Space.of(centroids[:, span], contrasts[:, span], self.training_photos)
            for cue, span in self.encoder.spans.items()
        }
        return MahalanobisGallery(self, spaces, max(population, len(subjects)))

    def outsiders(self, new: Sequence[bytes], known: Sequence[bytes]) -> list[int]:
        photos, kept = _parameters([*new, *known]), list(range(len(new) + len(known)))
        while len(kept) > 1 and (doubtful := sum(index < len(new) for index in kept)):
            own = photos[kept]
            # New photos must not vouch for each other against the stored ones.
            rest = photos[len(new) :].sum(axis=0, keepdims=True) if known else own.sum(axis=0) - own
            cosines = {
                cue: np.vecdot(_unit(own[:, span]), _unit(rest[:, span]))
                for cue, span in self.encoder.spans.items()
            }
            evidence = np.sum(list(self.evidence(cosines).values()), axis=0)
            worst = min(reversed(range(doubtful)), key=evidence.__getitem__)
            usual = max(evidence[:doubtful].max(), 0)
            if evidence[worst] >= self.least_own + self.own_share * usual:
                break
            del kept[worst]
        return sorted(set(range(len(new))) - set(kept))

    def evidence(self, cosines: dict[str, Floats]) -> dict[str, Floats]:
        """Each cue's part of a sum that has mean 0 and deviation 1 for strangers."""
        scales = {cue: self.cues[cue] for cue in cosines}
        weights = np.array([scale.weight for scale in scales.values()])
        variance = np.interp(self.correlation, (0, 1), (weights @ weights, weights.sum() ** 2))
        return {
            cue: (cosines[cue] - scale.stranger_mean)
            * (scale.weight / scale.stranger_deviation / np.sqrt(variance))
            for cue, scale in scales.items()
        }


@dataclass(frozen=True)
class _Space:
    """One cue's centroids, where its common covariance is the identity."""

    whitening: Floats
    """The inverse Cholesky factor of that covariance, but for its scale."""
    centroids: Floats

    @classmethod
    def of(cls, centroids: Floats, contrasts: Floats, training_photos: float) -> "_Space":
        prior = training_photos * np.eye(centroids.shape[1], dtype=np.float32)
        whitening = np.linalg.inv(np.linalg.cholesky(contrasts.T @ contrasts + prior))
        return cls(whitening, _unit(centroids @ whitening.T))

    def cosines(self, probe: Floats) -> Floats:
        return self.centroids @ _unit(self.whitening @ probe)


@dataclass(frozen=True)
class MahalanobisGallery:
    matcher: MahalanobisMatcher
    spaces: dict[str, _Space]
    population: int

    @property
    def nbytes(self) -> int:
        return sum(each.whitening.nbytes + each.centroids.nbytes for each in self.spaces.values())

    def rank(self, template: bytes, cues: Sequence[str] | None = None, top: int = 3) -> list[Match]:
        (probe,), spans = _parameters([template]), self.matcher.encoder.spans
        chosen = [cue for cue in spans if not cues or cue in cues]
        parts = self.matcher.evidence({c: self.spaces[c].cosines(probe[spans[c]]) for c in chosen})
        evidence, strangers = np.sum(list(parts.values()), axis=0), self.matcher.strangers
        order = np.argsort(-evidence, kind="stable")[: max(top, strangers.runners_up + 1)]
        scores = strangers.scores(evidence[order], self.population)[: max(top, 2)]
        return [
            Match(index, score, {cue: part.item(index) for cue, part in parts.items()})
            for index, score in zip(order.tolist(), scores.tolist(), strict=False)
        ]


def _parameters(templates: Sequence[bytes]) -> Floats:
    rows = np.frombuffer(b"".join(templates), TEMPLATE_TYPE).reshape(len(templates), -1)
    return rows.astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
