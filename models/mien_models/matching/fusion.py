"""Matching by a weighted sum of the appearance cues' evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.cues.encoder import CueEncoder
from mien_models.matching.keys import int8_rows, merged_sketch, sketch
from mien_models.matching.matcher import KeyQuery, Match, Rows, best_matches
from mien_models.matching.outsiders import RECENT, find_outsiders
from mien_models.matching.strangers import StrangerModel

CORRELATION = 0.5
"""Between two cues' evidence about strangers."""
SHORTLIST = 64
OWN_EVIDENCE, FIRST_BAR, LATER_BAR = (1.2, 9.5), (-1, 2.5), (0.3, 2.5)
"""From what a subject's photos give each other, to the least that one of them must have. More is
asked of later photos: they may be a namesake's, and refusing them leaves nobody unenrolled."""


@component("fusion-matcher", "encoder calibration")
@dataclass(frozen=True)
class FusionMatcher:
    encoder: CueEncoder
    strangers: StrangerModel

    def subject(self, templates: Sequence[bytes]) -> Array:
        rows = int8_rows(templates)
        return np.concatenate([cue.merge(rows[:, span]) for cue, span in self.encoder.spans])

    def fuse(self, templates: Sequence[bytes]) -> bytes:
        own = self.subject(templates)
        spans = zip(self.encoder.cues, self.encoder.subject_spans, strict=True)
        return b"".join(own[span][: cue.size].tobytes() for cue, span in spans)

    def photo_key(self, template: bytes) -> bytes:
        """Of the weightiest cue."""
        cue, span = max(self.encoder.spans, key=lambda each: each[0].fusion_weight)
        both_ways = cue.metric.directions(np.frombuffer(template, np.int8)[span])
        return sketch(both_ways.sum(axis=0)).tobytes()

    def subject_key(self, photo_keys: Sequence[bytes]) -> Array:
        return merged_sketch(photo_keys)

    def key_query(self, template: bytes) -> KeyQuery:
        return KeyQuery(0, np.frombuffer(self.photo_key(template), np.int8), SHORTLIST)

    def gallery(self, subjects: Sequence[Array], population: int) -> Rows:
        return Rows(self.rank, np.array(subjects), population)

    def rank(
        self, template: bytes, subjects: Array, population: int, cues: Sequence[str] | None
    ) -> Iterator[Match]:
        def scores(falling: Floats, _: int) -> Floats:
            return self.strangers.scores(falling, population, complete=len(falling) == population)

        return best_matches(self.evidence(template, subjects, cues), scores)

    def outsiders(self, new: Sequence[bytes], known: Sequence[bytes]) -> list[int]:
        subjects = [self.subject([photo]) for photo in new]
        rows = np.array([*subjects, self.subject(known[-RECENT:])] if known else subjects)
        evidence = np.array([sum(self.evidence(photo, rows).values()) for photo in new])
        np.fill_diagonal(evidence, -np.inf)
        usual = np.median(evidence.max(axis=1))
        bar = np.interp(usual, OWN_EVIDENCE, LATER_BAR if known else FIRST_BAR)
        return find_outsiders(evidence, float(bar))

    def evidence(
        self, template: bytes, subjects: Array, cues: Sequence[str] | None = None
    ) -> dict[str, Floats]:
        """Each cue's part of a sum that has unit deviation, for each row of `subjects`."""
        probe = np.frombuffer(template, np.int8)
        chosen = [
            (cue, probe[span], subjects[:, own])
            for (cue, span), own in zip(self.encoder.spans, self.encoder.subject_spans, strict=True)
            if not cues or cue.name in cues
        ]
        weights = np.array([cue.weight(descriptor) + 1e-6 for cue, descriptor, _ in chosen])
        return {
            cue.name: weight * cue.compare(descriptor, rows)
            for (cue, descriptor, rows), weight in zip(chosen, to_unit_sum(weights), strict=True)
        }


def to_unit_sum(weights: Floats) -> Floats:
    """Scaled so that the weighted sum of the cues' evidence has unit deviation."""
    variance = CORRELATION * weights.sum() ** 2 + (1 - CORRELATION) * weights @ weights
    return np.asarray(weights / np.sqrt(variance))
