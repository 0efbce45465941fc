"""Which move a reading shows, beside the same face at rest."""

from collections.abc import Sequence
from statistics import median

from mien_models.challenge.prompts import Move
from mien_models.challenge.reading import Reading

TURNED = 0.065
"""The change of parallax in a turn of about 20 degrees."""
OPENED = 0.18
"""The growth of the mouth's reading when the lips part by under a centimetre."""
CLOSED = 0.4
"""The share of the irises' edges that shut lids hide, at the least."""
AHEAD, STEADY = 0.1, 0.03
"""A face at rest has less parallax than the first, and it varies by less than the second."""
SLIGHT = 0.7
"""Less than this share of a move is no move."""


def rest_of(readings: Sequence[Reading]) -> Reading | None:
    """The usual reading, if they all show a face that looks steadily ahead."""
    parallax, mouth, eyes = zip(*readings, strict=True)
    if max(map(abs, parallax)) > AHEAD or max(parallax) - min(parallax) > STEADY:
        return None
    return Reading(median(parallax), None if None in mouth else median(mouth), median(eyes))


def move_of(reading: Reading, rest: Reading) -> tuple[Move, float]:
    """The move, and how much of it has been made: from 1 it is whole.

    A turn distorts the mouth and the eyes, and an open mouth narrows the eyes, so they are read in
    that order.
    """
    turn = (reading.parallax - rest.parallax) / TURNED
    if abs(turn) >= SLIGHT:
        # From the other side it takes more, or two slight tilts of a picture would add up.
        made = min(abs(turn), abs(reading.parallax) / (SLIGHT * TURNED))
        return "turn_left" if turn > 0 else "turn_right", max(made, SLIGHT)
    opened = (reading.mouth - rest.mouth) / OPENED if reading.mouth and rest.mouth else 0
    if opened >= SLIGHT or rest.eyes <= 0:
        return "open_mouth", opened
    return "close_eyes", (1 - reading.eyes / rest.eyes) / CLOSED
