"""Deciding visits while their frames keep coming."""

import math
from dataclasses import dataclass, field, replace

from mien_models.challenge.prompts import Prompt
from mien_models.imaging.photo import Photo
from mien_models.liveness.evidence import MOVE, SEND_A_BURST
from mien_models.liveness.rule import LivenessRule, Try
from mien_models.visits.recogniser import Observation, Recogniser
from mien_models.visits.tracker import Followed, Tracker, Zone
from mien_models.visits.visit import Finding

FUSED_FRAMES = 8
TEST_SHARE = 0.25
"""Of `max_fpir`, for each test of a visit. One face's frames are so alike that any number of tests
come to a few independent ones."""
SETTLED = 2
"""Observations after which a face that matches nobody is called unknown."""


@dataclass(frozen=True)
class FaceInView:
    visit: int
    box: tuple[int, int, int, int]
    finding: Finding
    settled: bool
    prompt: Prompt | None


@dataclass
class News:
    """A visit is admitted once at most, and refused once at most."""

    faces: list[FaceInView] = field(default_factory=list)
    admitted: dict[int, Finding] = field(default_factory=dict)
    refused: dict[int, Finding] = field(default_factory=dict)
    tries: list[Try] = field(default_factory=list)


class Stream:
    """One camera's open visits. It can be pickled between frames."""

    def __init__(
        self, min_face: float | None = None, numbered: int = 0, zone: Zone | None = None
    ) -> None:
        """Visits are numbered on from `numbered`."""
        self.tracker = Tracker(FUSED_FRAMES, min_face, numbered, zone)
        self._rule = LivenessRule()
        self._findings: dict[int, Finding] = {}
        self._admitted: set[int] = set()
        self._reported: set[int] = set()

    def add_frame(self, photo: Photo, seconds: float, recogniser: Recogniser) -> News:
        news, tracker = News(), self.tracker
        if recogniser.rule != self._rule:
            self._rule = replace(recogniser.rule, failures={})
            self._drop([each for each in tracker.followed if each.visit.admitted])
        tracker.advance(seconds)
        self._close(tracker.pop_ended(), news)
        for each, seen in tracker.add_frame(photo, recogniser):
            if not each.visit.admitted:
                self._decide(each, seen, recogniser, news)
            news.tries += each.visit.proof.pop_tries()
        for each in tracker.present:
            finding, prompt = self._findings[each.number], each.visit.proof.prompt
            is_open = prompt or each.visit.observations < SETTLED or _is_gathering(each, finding)
            settled = bool(each.visit.admitted) or not is_open
            news.faces.append(FaceInView(each.number, each.track.box, finding, settled, prompt))
            if not prompt and tracker.now > each.began + tracker.timing.report_after:
                self._refuse(each, news)
        return news

    def follow_subjects(self, recogniser: Recogniser) -> None:
        """Call it when the subjects have changed. Whoever has lost their name begins anew."""
        for each in [each for each in self.tracker.followed if each.visit.admitted]:
            if subject := each.visit.renamed(recogniser):
                each.visit.admitted = subject
                self._findings[each.number] = replace(self._findings[each.number], admitted=subject)
            else:
                self._drop([each])

    def end(self) -> News:
        news = News()
        self._close(self.tracker.followed, news)
        self.tracker.followed = []
        return news

    def _decide(
        self, each: Followed, seen: Observation, recogniser: Recogniser, news: News
    ) -> None:
        finding, proof = each.visit.finding(recogniser, TEST_SHARE), each.visit.proof
        named = finding.verdict.named
        # Unless this frame speaks for the subject, whoever is there now may be another.
        if not named or named.subject_id != seen.supports or _is_gathering(each, finding):
            finding = replace(finding, admitted=None)
        elif finding.admitted:
            self._admit(each, finding, news)
        elif self._is_due_a_challenge(each, finding):
            proof.challenge(named.subject_id, self.tracker.now, recogniser.rule)
            each.due = self.tracker.now if proof.prompt else each.due
        self._findings[each.number] = _advised(finding)

    def _admit(self, each: Followed, finding: Finding, news: News) -> None:
        subject, tracker = finding.admitted, self.tracker
        assert subject
        each.visit.admitted, each.due = subject, tracker.now + tracker.timing.describe_named
        for other in tracker.followed:
            earlier = None if other.in_view else other.visit.admitted
            if earlier and earlier.subject_id == subject.subject_id:
                # Poor frames had parted them from their own visit.
                self._forget(each.number)
                each.number = other.number
                tracker.followed.remove(other)
                break
        if each.number not in self._admitted:
            self._admitted.add(each.number)
            news.admitted[each.number] = finding

    def _is_due_a_challenge(self, each: Followed, finding: Finding) -> bool:
        """A screen shows one prompt, so only the nearest face is asked."""
        checked, tracker = finding.liveness, self.tracker
        if not checked or checked.liveness != "unsure":
            return False
        may_yet_pass = math.isfinite(checked.log_odds)
        if may_yet_pass and tracker.now < each.began + tracker.timing.prompt_after:
            return False
        nearest = max(tracker.present, key=lambda other: other.track.width)
        return each is nearest and not any(other.visit.proof.prompt for other in tracker.present)

    def _drop(self, gone: list[Followed]) -> None:
        self._close(gone, News())
        self.tracker.followed = [each for each in self.tracker.followed if each not in gone]

    def _close(self, ended: list[Followed], news: News) -> None:
        for each in ended:
            self._refuse(each, news)
            if failed := self._findings[each.number].failed_try:
                news.tries.append(failed)
            self._forget(each.number)

    def _forget(self, number: int) -> None:
        self._findings.pop(number, None)
        self._admitted.discard(number)
        self._reported.discard(number)

    def _refuse(self, each: Followed, news: News) -> None:
        """Not for a glimpse, which may be no face at all, nor for a member who turns to go."""
        visit, finding = each.visit, self._findings[each.number]
        glimpse = visit.observations == 1 or each.replaces_named
        if visit.admitted or each.number in self._reported or (glimpse and not visit.was_clear):
            return
        self._reported.add(each.number)
        news.refused[each.number] = finding


def _advised(finding: Finding) -> Finding:
    """A stream's advice is shown to the person, whose next frames come anyway."""
    if finding.liveness and finding.liveness.advice == SEND_A_BURST:
        return replace(finding, liveness=replace(finding.liveness, advice=MOVE))
    return finding


def _is_gathering(each: Followed, finding: Finding) -> bool:
    """It would match, and has had too few frames for its liveness to be judged."""
    named = finding.verdict.named
    if not (named and finding.liveness):
        return False
    return not each.visit.proof.evidence(named.subject_id).is_enough
