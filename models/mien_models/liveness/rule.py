"""What a key asks of a face. The HTTP process imports this, so it loads no NumPy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

ChallengePolicy: TypeAlias = Literal["when_unsure", "always", "never"]

REMEMBERED = 30
"""Seconds for which a failure counts, and so the longest that it can hinder the real person."""


@dataclass(frozen=True)
class LivenessRule:
    required: bool = False
    allow_unsure: bool = False
    challenge: ChallengePolicy = "when_unsure"
    prompts: bool = False
    """The client can show them."""
    tries: Mapping[str, Sequence[float]] = field(default_factory=dict, compare=False)
    """By subject id: the log-odds of their face's recent failed tries at this door."""


@dataclass(frozen=True)
class Try:
    """A face that failed the check or was challenged, for its door to remember."""

    subject_id: str
    log_odds: float = math.inf
    """Infinite if nothing was measured."""
    passed: bool = False
    """It has passed a challenge, so its earlier tries are forgotten."""
