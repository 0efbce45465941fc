"""The nearest centroid by Mahalanobis distance, with the common covariance of the enrolled photos.

Probes and centroids are first scaled to a Mahalanobis distance of 1 from the mean face. Their
squared distance is then 2 less twice their cosine, whatever the photos' contrast and number.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.cues.paper import TEMPLATE_TYPE, PaperEncoder
from mien_models.matching.fusion import to_unit_sum
from mien_models.matching.keys import merged_sketch, sketch
from mien_models.matching.matcher import KeyQuery, Match, best_matches
from mien_models.matching.strangers import StrangerModel

SHORTLIST = 256


@component("cue-scale", "weight stranger_mean stranger_deviation")
@dataclass(frozen=True)
class CueScale:
    """A cue's fusion weight, and the cosines that it gives strangers at one camera."""

    weight: float
    stranger_mean: float
    stranger_deviation: float


@component(
    "mahalanobis-matcher", "encoder cues strangers training_photos most_photos least_own own_share"
)
@dataclass(frozen=True)
class MahalanobisMatcher:
    encoder: PaperEncoder
    cues: dict[str, CueScale]
    strangers: StrangerModel
    training_photos: float = 100
    """The common covariance of training, which is the identity, counts as so many photos."""
    most_photos: int = 16
    """How many of a subject's photos add to the common covariance. All add to the centroid."""
    least_own: float = -1
    own_share: float = 0.35
    """A photo shows somebody else if its evidence for the subject's other photos is under
    `least_own` plus this share of what is usual among them."""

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

    def photo_key(self, template: bytes) -> bytes:
        (photo,) = _parameters([template])
        parts = [self.cues[cue].weight * _unit(photo[at]) for cue, at in self.encoder.spans.items()]
        return sketch(np.concatenate(parts)).tobytes()

    def subject_key(self, photo_keys: Sequence[bytes]) -> Array:
        return merged_sketch(photo_keys)

    def key_query(self, template: bytes) -> KeyQuery:
        return KeyQuery(0, np.frombuffer(self.photo_key(template), np.int8), SHORTLIST)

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
        weights = to_unit_sum(np.array([scale.weight for scale in scales.values()]))
        return {
            cue: weight * (cosines[cue] - scale.stranger_mean) / scale.stranger_deviation
            for (cue, scale), weight in zip(scales.items(), weights, strict=True)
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

    def rank(self, template: bytes, cues: Sequence[str] | None = None) -> Iterator[Match]:
        (probe,), spans = _parameters([template]), self.matcher.encoder.spans
        chosen = [cue for cue in spans if not cues or cue in cues]
        parts = self.matcher.evidence({c: self.spaces[c].cosines(probe[spans[c]]) for c in chosen})
        strangers = self.matcher.strangers
        return best_matches(parts, lambda falling, _: strangers.scores(falling, self.population))


def _parameters(templates: Sequence[bytes]) -> Floats:
    rows = np.frombuffer(b"".join(templates), TEMPLATE_TYPE).reshape(len(templates), -1)
    return rows.astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
