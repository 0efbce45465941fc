"""What a key asks of a face. The HTTP process imports this, so it loads no NumPy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

ChallengePolicy: TypeAlias = Literal["when_unsure", "always", "never"]

REMEMBERED = 30
"""Seconds for which a failure counts, and so the longest that it can hinder the real person."""


@dataclass(frozen=True)
class Failures:
    """What a door remembers of one subject's face."""

    recent: Sequence[float] = ()
    """The log-odds of each of its latest tries."""
    challenges: int = 0
    """Those that it has begun and not passed, over a longer time."""


@dataclass(frozen=True)
class LivenessRule:
    required: bool = False
    allow_unsure: bool = False
    challenge: ChallengePolicy = "when_unsure"
    prompts: bool = False
    """The client can show them."""
    failures: Mapping[str, Failures] = field(default_factory=dict, compare=False)
    """By subject id."""

    @property
    def can_prompt(self) -> bool:
        return self.prompts and self.challenge != "never"

    def failures_of(self, subject_id: str) -> Failures:
        return self.failures.get(subject_id, Failures())


@dataclass(frozen=True)
class Try:
    """A face that failed the check or was challenged, for its door to remember."""

    subject_id: str
    log_odds: float = math.inf
    """Infinite for a challenge."""
    passed: bool = False
    """It has passed a challenge, so its earlier tries are forgotten."""
