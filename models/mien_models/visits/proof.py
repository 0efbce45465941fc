"""Whether a visit has shown that it is a live person: by its frames, or by following prompts."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from mien_models.challenge.challenge import Challenge
from mien_models.challenge.prompts import Prompt
from mien_models.challenge.reading import read_face
from mien_models.liveness.evidence import SPOOF, Evidence, LivenessVerdict
from mien_models.liveness.rule import LivenessRule, Try
from mien_models.visits.recogniser import Observation, Recogniser

MOST_TRIES = 5
"""No challenge begins while a door remembers so many tries of one subject."""
CERTAIN_SHARE = 1 / 3
"""Of a challenge's frames. A turned face is hard to recognise, so the rest need only resemble the
subject; but somebody who resembles them must not answer for their picture."""
WAIT = "There have been too many tries. Wait half a minute."
USE_PROMPTS = "This door asks you to follow prompts. Use its screen."


class Proof:
    """It is kept for each subject apart, so a live face cannot vouch for another's picture."""

    def __init__(self) -> None:
        self.challenged: str | None = None
        """The id of the subject who is following prompts."""
        self._challenge: Challenge | None = None
        self._certainties: list[bool] = []
        self._passed: str | None = None
        self._evidence = defaultdict[str, Evidence](Evidence)
        self._tries: list[Try] = []

    @property
    def prompt(self) -> Prompt | None:
        return self._challenge.prompt if self._challenge else None

    def evidence(self, subject_id: str) -> Evidence:
        return self._evidence[subject_id]

    def add(self, seen: Observation, now: float, recogniser: Recogniser) -> None:
        if seen.supports is None or not recogniser.rule.required:
            return
        evidence, check = self._evidence[seen.supports], recogniser.pipeline.liveness
        if check is None:
            evidence.frames += 1
            return
        found, was_spoof = seen.found, evidence.is_proven_spoof
        if raw := recogniser.unfiltered:
            found = replace(raw, faces=[seen.face.moved(raw.to_photo.inverse())])
        evidence.add(check.measure(found.picture, found.faces[0]), now)
        evidence.follow(found)
        if evidence.is_proven_spoof and not was_spoof:
            self._passed = None
            self._tries.append(Try(seen.supports, evidence.verdict().log_odds))

    def verdict(self, subject_id: str, recogniser: Recogniser) -> LivenessVerdict:
        rule, has_check = recogniser.rule, recogniser.pipeline.liveness is not None
        tries = rule.failures_of(subject_id).recent
        passive = self._evidence[subject_id].verdict(tries)
        if self._passed == subject_id:
            return LivenessVerdict("live")
        if passive.liveness == "spoof":
            return passive
        if self._challenge:
            return LivenessVerdict("unsure")
        if not (has_check or rule.can_prompt):
            return LivenessVerdict(None)
        if not has_check or rule.challenge == "always":
            passive = LivenessVerdict("unsure", None if rule.can_prompt else USE_PROMPTS)
        must_wait = passive.liveness == "unsure" and rule.can_prompt and len(tries) >= MOST_TRIES
        return replace(passive, advice=WAIT) if must_wait else passive

    def admits(self, subject_id: str, verdict: LivenessVerdict, recogniser: Recogniser) -> bool:
        """`allow_unsure` excuses a doubt, but neither a missing check nor a recent spoof."""
        rule = recogniser.rule
        if verdict.liveness != "unsure":
            return verdict.liveness == "live"
        return (
            rule.allow_unsure
            and rule.challenge != "always"
            and recogniser.pipeline.liveness is not None
            and self._evidence[subject_id].frames > 0
            and min(rule.failures_of(subject_id).recent, default=0) >= SPOOF
        )

    def challenge(self, subject_id: str, now: float, rule: LivenessRule) -> None:
        """Begin one, if the rule allows it. It counts as a failed try until it is passed."""
        failures = rule.failures_of(subject_id)
        if rule.can_prompt and len(failures.recent) < MOST_TRIES:
            self.challenged, self._challenge = subject_id, Challenge(now, failures.challenges)
            self._certainties = []
            self._tries.append(Try(subject_id))

    def answer(
        self, seen: Observation | None, is_certain: bool, now: float, recogniser: Recogniser
    ) -> None:
        """A frame during a challenge. None unless it at least resembles who was challenged."""
        assert self._challenge
        assert self.challenged is not None
        reading = None
        if seen:
            self._certainties.append(is_certain)
            reading = read_face(recogniser.pipeline.shape, seen.found.picture, seen.found.faces[0])
        self._challenge.add(now, reading)
        if self._challenge.passed and fmean(self._certainties) >= CERTAIN_SHARE:
            self._passed = self.challenged
            self._tries.append(Try(self.challenged, passed=True))
        if not self._challenge.prompt:
            self.challenged = self._challenge = None

    def pop_tries(self) -> list[Try]:
        tries, self._tries = self._tries, []
        return tries
