"""What a person can be asked to do. Left and right are the person's own."""

from typing import Literal, TypeAlias

Move: TypeAlias = Literal["turn_left", "turn_right", "open_mouth", "close_eyes"]
Prompt: TypeAlias = Literal["look_ahead", Move]
