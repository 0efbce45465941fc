"""Matching by an embedding, with the appearance cues' help for a covered face."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.cues.embedding import OCCLUSION, EmbeddingCue
from mien_models.matching.fusion import FusionMatcher
from mien_models.matching.keys import int8_rows
from mien_models.matching.matcher import KeyQuery, Match, Rows, best_matches
from mien_models.matching.outsiders import RECENT, find_outsiders
from mien_models.matching.strangers import StrangerModel

APPEARANCE_WEIGHT, CORRELATION = 0.3, 0.15
"""Beside the embedding's weight of 1; and between the two kinds of evidence about strangers."""
FAILING = 4
"""Under this separation of the embedder, that weight grows with the square of the shortfall."""
SHORTLIST = 24
"""So many of the nearest embeddings are compared by appearance too."""
OWN_SHARE, HIGHEST_BAR = 0.45, 2.75
"""Of the embedder's separation: with less evidence, two photos show different people."""


@component("hybrid-matcher", "embedding appearance strangers")
@dataclass(frozen=True)
class HybridMatcher:
    embedding: EmbeddingCue
    appearance: FusionMatcher
    strangers: StrangerModel

    def subject(self, templates: Sequence[bytes]) -> Array:
        embedding, appearances = self._merged(templates)
        if not appearances:
            return embedding
        return np.concatenate([embedding, self.appearance.subject(appearances)])

    def fuse(self, templates: Sequence[bytes]) -> bytes:
        embedding, appearances = self._merged(templates)
        all_have = len(appearances) == len(templates)
        return embedding.tobytes() + (self.appearance.fuse(appearances) if all_have else b"")

    def photo_key(self, template: bytes) -> bytes:
        return template[: self.embedding.size]

    def subject_key(self, photo_keys: Sequence[bytes]) -> Array:
        return self.embedding.vectors(self.embedding.merge(int8_rows(sorted(photo_keys))))

    def key_query(self, template: bytes) -> KeyQuery:
        probe = np.frombuffer(template, np.int8)
        count = SHORTLIST if len(probe) > self.embedding.size else self.strangers.neighbours + 1
        return KeyQuery(probe[OCCLUSION], self.embedding.vectors(probe)[probe[OCCLUSION]], count)

    def gallery(self, subjects: Sequence[Array], population: int) -> Rows:
        return Rows(self.rank, np.array(subjects), population)

    def rank(
        self, template: bytes, subjects: Array, population: int, cues: Sequence[str] | None
    ) -> Iterator[Match]:
        if cues and self.embedding.name not in cues:
            size = self.embedding.size
            return self.appearance.rank(template[size:], subjects[:, size:], population, cues)

        def scores(falling: Floats, first: int) -> Floats:
            owner = self.embedding.owner_evidence(np.frombuffer(template, np.int8), subjects[first])
            return self.strangers.scores(falling, population, owner)

        return best_matches(self.evidence(template, subjects, cues), scores)

    def outsiders(self, new: Sequence[bytes], known: Sequence[bytes]) -> list[int]:
        if self._appearance_weight > 1:
            return self.appearance.outsiders(self._merged(new)[1], known and self._merged(known)[1])
        groups = [[photo] for photo in new] + [list(known[-RECENT:])] * bool(known)
        rows = np.array([self._merged(group)[0] for group in groups])
        evidence = np.array([self.embedding.compare(row, rows) for row in rows[: len(new)]])
        return find_outsiders(evidence, min(OWN_SHARE * self.embedding.separation, HIGHEST_BAR))

    def evidence(
        self, template: bytes, subjects: Array, cues: Sequence[str] | None = None
    ) -> dict[str, Floats]:
        """Each cue's part of a sum that has unit deviation, for each row of `subjects`."""
        size, name = self.embedding.size, self.embedding.name
        own = self.embedding.compare(probe := np.frombuffer(template, np.int8), subjects)
        if size in (len(probe), subjects.shape[1]) or not self.embedding.needs_help(probe, cues):
            return {name: own}
        parts = self.appearance.evidence(template[size:], subjects[:, size:], cues)
        level = self.appearance.strangers.prior_level / len(parts)
        weight = self._appearance_weight
        gain = weight / self.appearance.strangers.spread
        parts = {cue: gain * (part - level) for cue, part in parts.items()} | {name: own}
        deviation = math.sqrt(1 + weight * (weight + 2 * CORRELATION))
        return {cue: part / deviation for cue, part in parts.items()}

    @property
    def _appearance_weight(self) -> float:
        return APPEARANCE_WEIGHT * max(1, FAILING / max(self.embedding.separation, 0.5)) ** 2

    def _merged(self, templates: Sequence[bytes]) -> tuple[Array, list[bytes]]:
        """Their embeddings as one, and the appearance cues of those that have them."""
        size = self.embedding.size
        embedding = self.embedding.merge(int8_rows([each[:size] for each in templates]))
        return embedding, [each[size:] for each in templates if len(each) > size]
