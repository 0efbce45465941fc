"""Matching by a weighted sum of the cues' evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.cues.encoder import CueEncoder
from mien_models.matching.calibration import Calibration
from mien_models.matching.matcher import Match
from mien_models.matching.outsiders import find_outsiders
from mien_models.matching.shortlist import binary_hash

RECENT = 50
"""How many of a subject's stored photos a new one is checked against."""


@component(
    "fusion-matcher",
    "encoder calibration cue_calibrations hash_bits shortlist correlations own_share",
)
@dataclass(frozen=True)
class FusionMatcher:
    encoder: CueEncoder
    calibration: Calibration
    cue_calibrations: dict[str, Calibration]
    """Each is blended into that one by its cue's share of the squared fusion weights."""
    hash_bits: dict[str, int]
    """What each of a cue's hash vectors adds to a binary hash."""
    shortlist: int
    correlations: Floats
    """(cues, cues): of their evidence about strangers."""
    own_share: float = 0.22
    """A photo shows somebody else if its evidence is under this share of what the subject's other
    photos give each other. The calibration bounds that bar."""

    def subject(self, templates: Sequence[bytes]) -> Array:
        rows = np.frombuffer(b"".join(templates), np.int8).reshape(len(templates), -1)
        return np.concatenate([cue.merge(rows[:, span]) for cue, span in self.encoder.spans])

    def fuse(self, templates: Sequence[bytes]) -> bytes:
        own = self.subject(templates)
        spans = zip(self.encoder.cues, self.encoder.subject_spans, strict=True)
        return b"".join(own[span][: cue.size].tobytes() for cue, span in spans)

    def binary_hash(self, template: bytes) -> bytes:
        return binary_hash(np.concatenate(list(self._projections(template).values()), axis=None))

    def hash_query(self, template: bytes, cues: Sequence[str] | None = None) -> Floats:
        probe, projections = np.frombuffer(template, np.int8), self._projections(template)
        parts = []
        for (cue, span), weight in zip(self.encoder.spans, self.weights(probe, cues), strict=True):
            if (rows := projections.get(cue.name)) is not None:
                shares = (weight + 1e-6) * cue.hash_shares(probe[span])
                parts.append(rows * (shares / (np.linalg.norm(rows, axis=1) + 1e-9))[:, None])
        return np.asarray(np.concatenate(parts, axis=None))

    def gallery(self, subjects: Sequence[Array], population: int) -> "FusionGallery":
        return FusionGallery(self, np.array(subjects), population)

    def outsiders(self, new: Sequence[bytes], known: Sequence[bytes]) -> list[int]:
        subjects = [self.subject([photo]) for photo in new]
        rows = np.array([*subjects, self.subject(known[-RECENT:])] if known else subjects)
        probes = [np.frombuffer(photo, np.int8) for photo in new]
        weights = [self.weights(probe) for probe in probes]
        parts = (
            self.evidence(probe, rows, own) for probe, own in zip(probes, weights, strict=True)
        )
        evidence = np.array([reduce(np.add, each.values()) for each in parts])
        np.fill_diagonal(evidence, -np.inf)
        usual = self.own_share * np.median(evidence.max(axis=1))
        bar = float(np.clip(usual, *self.calibration_for(np.mean(weights, axis=0)).alike))
        return find_outsiders(evidence[:, : len(new)], evidence[:, -1] if known else None, bar)

    def weights(self, probe: Array, cues: Sequence[str] | None = None) -> Floats:
        """Each cue's, such that the fused evidence has unit deviation. One left out has zero."""
        weights = np.zeros(len(self.encoder.cues))
        for index, (cue, span) in enumerate(self.encoder.spans):
            if not cues or cue.name in cues:
                weights[index] = cue.weight(probe[span]) + 1e-6
        return np.asarray(weights / np.sqrt(weights @ self.correlations @ weights))

    def evidence(self, probe: Array, subjects: Array, weights: Floats) -> dict[str, Floats]:
        """Each cue's weighted evidence for each row of `subjects`."""
        spans = zip(self.encoder.spans, self.encoder.subject_spans, weights, strict=True)
        return {
            cue.name: weight * cue.compare(probe[span], subjects[:, subject_span])
            for (cue, span), subject_span, weight in spans
            if weight
        }

    def calibration_for(self, weights: Floats) -> Calibration:
        blended = self.calibration
        for cue, weight in zip(self.encoder.cues, weights, strict=True):
            if own := self.cue_calibrations.get(cue.name):
                blended = blended.towards(own, weight**2 / (weights @ weights))
        return blended

    def _projections(self, template: bytes) -> dict[str, Floats]:
        """Cues' hash vectors folded short, which keeps dot products on average."""
        whole, folded = np.frombuffer(template, np.int8), {}
        for cue, span in self.encoder.spans:
            if bits := self.hash_bits.get(cue.name):
                vectors = cue.hash_vectors(whole[span])
                padded = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % bits)))
                folded[cue.name] = padded.reshape(len(vectors), -1, bits).sum(axis=1)
        return folded


@dataclass(frozen=True)
class FusionGallery:
    matcher: FusionMatcher
    subjects: Array
    population: int
    _neighbours: dict[int, Floats] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        """With every subject's neighbours remembered."""
        return self.subjects.nbytes + 4 * len(self.matcher.encoder.cues) * len(self.subjects) ** 2

    def rank(self, template: bytes, cues: Sequence[str] | None = None, top: int = 3) -> list[Match]:
        probe = np.frombuffer(template, np.int8)
        weights = self.matcher.weights(probe, cues)
        parts = self.matcher.evidence(probe, self.subjects, weights)
        evidence = reduce(np.add, parts.values())
        order = np.argsort(-evidence, kind="stable")
        neighbours = -np.sort(-(weights @ self._neighbours_of(int(order[0]))))
        calibration = self.matcher.calibration_for(weights)
        scores = calibration.scores(evidence[order], neighbours, self.population, max(top, 2))
        return [
            Match(index, score, {name: part.item(index) for name, part in parts.items()})
            for index, score in zip(order.tolist(), scores, strict=False)
        ]

    def _neighbours_of(self, index: int) -> Floats:
        """(cues, other subjects): the evidence that each of them is this subject."""
        if index not in self._neighbours:
            encoder, own = self.matcher.encoder, self.subjects[index].tobytes()
            rows = [
                cue.compare(np.frombuffer(own[span][: cue.size], np.int8), self.subjects[:, span])
                for cue, span in zip(encoder.cues, encoder.subject_spans, strict=True)
            ]
            self._neighbours[index] = np.delete(np.array(rows, np.float32), index, axis=1)
        return self._neighbours[index]
