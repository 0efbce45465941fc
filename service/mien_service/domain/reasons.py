"""Why a decision is not `match`."""

from typing import Literal, TypeAlias, get_args

Denial: TypeAlias = Literal["not_allowed", "disabled", "outside_dates"]
"""Why somebody who was recognised is refused."""
Reason: TypeAlias = Literal[
    "no_face", "poor_photo", "no_one_close", "several_close", "spoof", "unsure", "unchecked", Denial
]

DENIALS: tuple[Denial, ...] = get_args(Denial)
