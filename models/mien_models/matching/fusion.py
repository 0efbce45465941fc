"""Ranking enrolled people against a probe, by any combination of cues."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.cues.cue import AlignedFace, Cue
from mien_models.matching.calibration import APPEARANCE, Calibration

CORRELATION = 0.5
"""Between two cues' evidence about strangers."""
LEADING_SHARE = 0.62
RECENT = 50
"""How many of a person's stored photos a new one is checked against."""
AKIN = 0.3
"""A photo shows somebody else if its evidence is under this share of what the person's other
photos give each other. The calibration bounds that bar."""


@dataclass(frozen=True)
class Match:
    index: int
    score: float
    cues: dict[str, float]
    """Each cue's part of the fused evidence, in strangers' standard deviations."""


@dataclass(frozen=True)
class Matcher:
    """A template is its cues' descriptions, end to end."""

    cues: tuple[Cue, ...]
    key_bits: dict[str, int]
    """What each cue that draws up the shortlist adds to a key."""
    shortlist: int

    def describe(self, aligned: AlignedFace) -> bytes:
        return b"".join(cue.describe(aligned).tobytes() for cue in self.cues)

    def subject(self, templates: Sequence[bytes]) -> Array:
        """All that is compared of one person: their photos' descriptions, gathered."""
        if len(templates) == 1:
            return np.frombuffer(templates[0], np.int8)
        rows = np.frombuffer(b"".join(templates), np.int8).reshape(len(templates), -1)
        return np.concatenate([cue.gather(rows[:, self._spans[cue.name]]) for cue in self.cues])

    def key(self, template: bytes) -> bytes:
        """Bits, of which like faces share many more than half.

        They are the signs of cues' vectors folded short, which keeps dot products on average.
        """
        whole, folded = np.frombuffer(template, np.int8), []
        for cue in self.cues:
            if bits := self.key_bits.get(cue.name):
                vector = cue.key(whole[self._spans[cue.name]])
                folded.append(np.zeros(bits, np.float32))
                for start in range(0, len(vector), bits):
                    folded[-1][: len(vector) - start] += vector[start : start + bits]
        return np.packbits(np.concatenate(folded) > 0).tobytes()

    def rank(
        self,
        template: bytes,
        subjects: Sequence[Array] | Array,
        population: int,
        cues: Sequence[str] | None = None,
        top: int = 3,
    ) -> list[Match]:
        """The best `top` subjects, and at least two. They are the shortlist of `population`."""
        if not len(subjects):
            return []
        weights = self._weights(template, cues)
        parts = self._weighed(template, np.asarray(subjects), weights)
        evidence = reduce(np.add, parts.values())
        order = np.argsort(-evidence, kind="stable")
        scores = self._calibration(weights).scores(evidence[order], population, max(top, 2))
        return [
            Match(index, score, {name: part.item(index) for name, part in parts.items()})
            for index, score in zip(order.tolist(), scores, strict=False)
        ]

    def evidence(
        self, template: bytes, people: Array, cues: Sequence[str] | None = None
    ) -> dict[str, Floats]:
        """Each cue's weighted evidence for each row of `people`. Their sum has unit deviation."""
        return self._weighed(template, people, self._weights(template, cues))

    def outsiders(self, new: Sequence[bytes], known: Sequence[bytes]) -> list[int]:
        """Which new photos clearly show another person than the rest do."""
        photos = [*new, *known[-RECENT:]]
        rows = np.array([self.subject([photo]) for photo in photos])
        likeness = np.array([np.sum(list(self.evidence(p, rows).values()), axis=0) for p in photos])
        np.fill_diagonal(likeness, -np.inf)
        kept = list(range(len(photos)))
        while len(kept) > 1 and (doubtful := [index for index in kept if index < len(new)]):
            nearest = dict(zip(kept, likeness[np.ix_(kept, kept)].max(axis=1), strict=True))
            worst = min(reversed(doubtful), key=nearest.__getitem__)
            alike = self._calibration(self._weights(photos[worst])).alike
            if nearest[worst] >= np.clip(AKIN * np.median(list(nearest.values())), *alike):
                break
            kept.remove(worst)
        return [index for index in range(len(new)) if index not in kept]

    def _weights(self, template: bytes, cues: Sequence[str] | None = None) -> Floats:
        """Each cue's, and zero for one that is left out."""
        whole = np.frombuffer(template, np.int8)
        weights = np.zeros(len(self.cues))
        for index, cue in enumerate(self.cues):
            if not cues or cue.name in cues:
                weights[index] = cue.weight(whole[self._spans[cue.name]]) + 1e-6
        variance = CORRELATION * weights.sum() ** 2 + (1 - CORRELATION) * weights @ weights
        return np.asarray(weights / np.sqrt(variance))

    def _weighed(self, template: bytes, people: Array, weights: Floats) -> dict[str, Floats]:
        whole = np.frombuffer(template, np.int8)
        return {
            cue.name: weight * cue.compare(whole[span], people[:, span])
            for cue, span, weight in zip(self.cues, self._spans.values(), weights, strict=True)
            if weight
        }

    def _calibration(self, weights: Floats) -> Calibration:
        """That of a cue with most of the say, or else the most cautious."""
        leads = weights.max() > LEADING_SHARE * weights.sum()
        return self.cues[weights.argmax()].calibration if leads else APPEARANCE

    @cached_property
    def _spans(self) -> dict[str, slice]:
        ends = np.cumsum([cue.size for cue in self.cues]).tolist()
        return {
            cue.name: slice(end - cue.size, end) for cue, end in zip(self.cues, ends, strict=True)
        }
