"""Why a decision is not `match`."""

from typing import Literal, TypeAlias

Reason: TypeAlias = Literal[
    "no_face", "poor_photo", "no_one_close", "several_close", "spoof", "unsure"
]
