"""What a key asks of a face. The HTTP process imports this, so it loads no NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

ChallengePolicy: TypeAlias = Literal["when_unsure", "always", "never"]


@dataclass(frozen=True)
class LivenessRule:
    required: bool = False
    allow_unsure: bool = False
    challenge: ChallengePolicy = "when_unsure"
    prompts: bool = False
    """The client can show them."""
    tries: Mapping[str, int] = field(default_factory=dict, compare=False)
    """By subject id: how often their face has lately failed the check at this door."""
