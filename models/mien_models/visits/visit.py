"""One person's frames, fused into one finding."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from mien_models.checks.liveness import LivenessEvidence, LivenessVerdict
from mien_models.landmarks.face import Face
from mien_models.matching.search import RankedSubject, Verdict
from mien_models.visits.recogniser import Observation, Recogniser

SAME_PERSON = 5
"""The likeness from which a face belongs to a visit, wherever it is."""
SAME_PLACE = 2
"""The same, where the visit was last seen, as long as it has no name to pass on."""
NEARLY_BEST = 0.8
"""Frames with less than this share of the best one's quality are left out of the fusion."""
SINGLES_SHARE = 0.25
"""Of a test's `max_fpir`: what the frames have between them, each on its own. One sharp frame can
say more than its fusion with blurred ones."""
LIVENESS_FRAMES = 10
SUPERSEDED = 0.7
"""Liveness at under this share of a face's present width is forgotten: it says less."""
CONVINCING, ENOUGH_FRAMES = 3, 3
"""While more frames may come, a live face needs so many log-odds to spare, or so many frames."""


@dataclass(frozen=True)
class Finding:
    face: Face
    """In the best frame."""
    verdict: Verdict
    """Of identity alone."""
    liveness: LivenessVerdict | None
    flaw: str | None
    admitted: RankedSubject | None
    """The match, if it has passed the liveness check too."""


@dataclass(frozen=True)
class _Sample:
    template: bytes
    quality: float
    score: float


@dataclass(frozen=True)
class _LivenessSample:
    subject_id: str | None
    width: float
    evidence: LivenessEvidence


class Visit:
    """It holds templates and scores, and no pixels."""

    def __init__(self, frames: int) -> None:
        """The latest `frames` observations are kept."""
        self.observations = 0
        self.admitted: RankedSubject | None = None
        self.was_clear = False
        """One of its frames was not poor."""
        self._samples = deque[_Sample](maxlen=frames)
        self._liveness = list[_LivenessSample]()

    def add(self, seen: Observation, recogniser: Recogniser) -> None:
        self.observations += 1
        self.was_clear |= not seen.poor
        self._samples.append(_Sample(seen.template, seen.quality, seen.score))
        if seen.liveness:
            least = 0 if seen.liveness.obstacle else SUPERSEDED * seen.face.width
            kept = [each for each in self._liveness if each.width >= least]
            kept.append(_LivenessSample(seen.supports, seen.face.width, seen.liveness))
            self._liveness = kept[-LIVENESS_FRAMES:]
        best = max(map(attrgetter("quality"), self._samples))
        if seen.quality == best:
            self._best = seen
        chosen = [each.template for each in self._samples if each.quality >= NEARLY_BEST * best]
        self._probe = recogniser.pipeline.matcher.fuse(chosen) if chosen[1:] else chosen[0]

    def finding(self, recogniser: Recogniser, share: float = 1) -> Finding:
        """One test of the fused frames, which spends `share` of `max_fpir`."""
        best, check = self._best, recogniser.pipeline.liveness
        verdict, self._tested = self._test(recogniser, share)
        admitted, liveness = verdict.named, None
        if admitted and recogniser.require_live and check:
            # A live face must not vouch for a picture of somebody else.
            own = [e.evidence for e in self._liveness if e.subject_id == admitted.subject_id]
            liveness = check.judge(own)
            excused = liveness.liveness == "unsure" and recogniser.allow_unsure and own
            admitted = admitted if liveness.liveness == "live" or excused else None
        return Finding(best.face, verdict, liveness, best.flaw, admitted)

    def is_convincing(self, recogniser: Recogniser) -> bool:
        """Whether a further frame is unlikely to overturn a verdict of `live`."""
        check = recogniser.pipeline.liveness
        judged = [e.evidence.log_odds for e in self._liveness if e.evidence.obstacle is None]
        if not (check and recogniser.require_live and 0 < len(judged) < ENOUGH_FRAMES):
            return True
        return sum(judged) - len(judged) * check.threshold >= CONVINCING

    def admit(self, subject: RankedSubject) -> None:
        """From now on, frames only confirm that the same person is still there."""
        self.admitted = subject
        self._samples.clear()

    def is_withdrawn(self, recogniser: Recogniser) -> bool:
        """Whether the subject who was admitted has been erased or disabled since."""
        if not self.admitted:
            return False
        still = recogniser.verdict(self._tested).named
        return not still or still.subject_id != self.admitted.subject_id

    def affinity(self, seen: Observation, in_place: bool, recogniser: Recogniser) -> float:
        """By how much the observation passes as this visit's. Negative if it does not."""
        if self.admitted:
            return self._affinity_with(self.admitted.subject_id, seen, recogniser)
        likeness = recogniser.likeness(seen.template, self._probe)
        if not in_place:
            return likeness - SAME_PERSON
        return max(likeness - SAME_PLACE, 0 if seen.poor or self._best.poor else -math.inf)

    def _test(self, recogniser: Recogniser, share: float) -> tuple[Verdict, bytes]:
        """The verdict, and the probe that gave it."""
        if self.observations == 1:
            own = self._best.verdict if share == 1 else recogniser.verdict(self._probe, share)
            return own, self._probe
        fused = recogniser.verdict(self._probe, share * (1 - SINGLES_SHARE))
        strongest = max(self._samples, key=attrgetter("score"))
        own_share = share * SINGLES_SHARE / self.observations
        if fused.decision == "unknown" and strongest.score >= recogniser.threshold(own_share):
            return recogniser.verdict(strongest.template, own_share), strongest.template
        return fused, self._probe

    def _affinity_with(self, subject_id: str, seen: Observation, recogniser: Recogniser) -> float:
        if named := seen.verdict.named:
            return math.inf if named.subject_id == subject_id else -math.inf
        return recogniser.likeness(seen.template, self._probe) - SAME_PERSON


Key = TypeVar("Key")


def assign(affinities: Iterable[tuple[float, int, Key]], count: int) -> Sequence[Key | None]:
    """For each of `count` observations, its visit: likeliest pairs first, and each visit once."""
    chosen: list[Key | None] = [None] * count
    for affinity, index, key in sorted(affinities, key=lambda each: -each[0]):
        if affinity >= 0 and chosen[index] is None and key not in chosen:
            chosen[index] = key
    return chosen
