"""One person's frames, fused into one finding."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from mien_models.landmarks.face import Face
from mien_models.liveness.evidence import LivenessVerdict
from mien_models.liveness.rule import Try
from mien_models.matching.search import RankedSubject, Verdict
from mien_models.visits.proof import Proof
from mien_models.visits.recogniser import Observation, Recogniser

SAME_ANYWHERE = 5
"""The likeness from which a face belongs to a visit, wherever it is."""
SAME_IN_PLACE = 2
"""The same, where the visit was last seen, as long as it has no name to pass on."""
NEARLY_BEST = 0.8
"""Frames with less than this share of the best one's quality are left out of the fusion."""
SINGLES_SHARE = 0.25
"""Of a test's `max_fpir`: what the frames have between them, each on its own. One sharp frame can
say more than its fusion with blurred ones."""


@dataclass(frozen=True)
class Finding:
    face: Face
    """In the best frame."""
    verdict: Verdict
    """Of identity alone."""
    threshold: float
    """The score that the verdict needed."""
    liveness: LivenessVerdict | None
    """None unless a live face is required, and this one would match."""
    flaw: str | None
    admitted: RankedSubject | None
    """The match, if it has passed the liveness check too."""

    @property
    def failed_try(self) -> Try | None:
        named, checked = self.verdict.named, self.liveness
        if self.admitted or not (named and checked and math.isfinite(checked.log_odds)):
            return None
        return Try(named.subject_id, checked.log_odds)


@dataclass(frozen=True)
class _Sample:
    template: bytes
    quality: float
    score: float


class Visit:
    """It holds templates and scores, and no picture of the face."""

    def __init__(self, frames: int) -> None:
        """The latest `frames` observations are kept."""
        self.observations = 0
        self.proof = Proof()
        self.admitted: RankedSubject | None = None
        """Once it is set, frames only confirm that the same live person is still there."""
        self.was_clear = False
        """One of its frames was not poor."""
        self._samples = deque[_Sample](maxlen=frames)

    def add(self, seen: Observation, recogniser: Recogniser, now: float = 0) -> None:
        if self.proof.challenged is not None:
            self._answer(seen, recogniser, now)
        elif not self.admitted:
            self._fuse(seen, recogniser)
            self.proof.add(seen, now, recogniser)
        elif seen.verdict.named:  # The networks misread somebody who turns to go.
            self.proof.add(seen, now, recogniser)
            if self.proof.evidence(self.admitted.subject_id).is_proven_spoof:
                self.admitted = None

    def finding(self, recogniser: Recogniser, share: float = 1) -> Finding:
        """One test of the fused frames, at `share` of `max_fpir`."""
        verdict, self._tested, share = self._test(recogniser, share)
        admitted, liveness = verdict.named, None
        if admitted and recogniser.rule.required:
            liveness = self.proof.verdict(admitted.subject_id, recogniser)
            if not self.proof.admits(admitted.subject_id, liveness, recogniser):
                admitted = None
        threshold = recogniser.threshold(share)
        return Finding(self._face, verdict, threshold, liveness, self._flaw, admitted)

    def renamed(self, recogniser: Recogniser) -> RankedSubject | None:
        """The admitted subject as they are now. None if they can no longer be named."""
        still = recogniser.verdict(self._tested).named
        is_same = still and self.admitted and still.subject_id == self.admitted.subject_id
        return still if is_same else None

    def affinity(self, seen: Observation, in_place: bool, recogniser: Recogniser) -> float:
        """By how much the observation passes as this visit's. Negative if it does not."""
        subject_id = self.admitted.subject_id if self.admitted else self.proof.challenged
        if subject_id is not None and (named := seen.verdict.named):
            return math.inf if named.subject_id == subject_id else -math.inf
        likeness = recogniser.likeness(seen.template, self._probe)
        if self.admitted or not in_place:
            return likeness - SAME_ANYWHERE
        may_differ = seen.poor or self._is_poor or self.proof.challenged is not None
        return max(likeness - SAME_IN_PLACE, 0 if may_differ else -math.inf)

    def _answer(self, seen: Observation, recogniser: Recogniser, now: float) -> None:
        likeness = recogniser.likeness(seen.template, self._probe)
        supports = seen.supports == self.proof.challenged
        is_certain = likeness >= SAME_ANYWHERE or (supports and seen.verdict.named is not None)
        resembles = supports or likeness >= SAME_IN_PLACE
        self.proof.answer(seen if resembles else None, is_certain, now, recogniser)

    def _fuse(self, seen: Observation, recogniser: Recogniser) -> None:
        self.observations += 1
        self.was_clear |= not seen.poor
        self._samples.append(_Sample(seen.template, seen.quality, seen.score))
        self._latest = seen.verdict
        best = max(map(attrgetter("quality"), self._samples))
        if seen.quality == best:
            self._face, self._flaw, self._is_poor = seen.face, seen.flaw, seen.poor
        chosen = [each.template for each in self._samples if each.quality >= NEARLY_BEST * best]
        self._probe = recogniser.pipeline.matcher.fuse(chosen) if chosen[1:] else chosen[0]

    def _test(self, recogniser: Recogniser, share: float) -> tuple[Verdict, bytes, float]:
        """The verdict, and the probe and the share that gave it."""
        if self.observations == 1:
            own = self._latest if share == 1 else recogniser.verdict(self._probe, share)
            return own, self._probe, share
        fused_share = share * (1 - SINGLES_SHARE)
        fused = recogniser.verdict(self._probe, fused_share)
        strongest = max(self._samples, key=attrgetter("score"))
        own_share = share * SINGLES_SHARE / len(self._samples)
        if fused.decision == "unknown" and strongest.score >= recogniser.threshold(own_share):
            return recogniser.verdict(strongest.template, own_share), strongest.template, own_share
        return fused, self._probe, fused_share


Key = TypeVar("Key")


def assign(affinities: Iterable[tuple[float, int, Key]], count: int) -> Sequence[Key | None]:
    """For each of `count` observations, its visit: likeliest pairs first, and each visit once."""
    chosen: list[Key | None] = [None] * count
    for affinity, index, key in sorted(affinities, key=lambda each: -each[0]):
        if affinity >= 0 and chosen[index] is None and key not in chosen:
            chosen[index] = key
    return chosen
