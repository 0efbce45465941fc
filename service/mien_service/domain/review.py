"""What can be wrong with an enrolled photo."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

PhotoProblem: TypeAlias = Literal[
    "unreadable", "small", "dark", "bright", "blurred", "covered", "turned", "unlike_others"
]


@dataclass(frozen=True)
class PhotoReview:
    problems: list[PhotoProblem]
    quality: dict[str, float] | None = None
    agreement: float | None = None
