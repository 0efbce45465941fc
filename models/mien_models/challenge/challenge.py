"""One challenge: moves in a random order, each asked for after a random pause."""

import math
from collections import deque
from collections.abc import Sequence
from random import Random

from mien_models.challenge.moves import SLIGHT, move_of, rest_of
from mien_models.challenge.prompts import Move, Prompt
from mien_models.challenge.reading import Reading

TURNS: tuple[Move, ...] = ("turn_left", "turn_right")
MOVES: tuple[Move, ...] = (*TURNS, "open_mouth", "close_eyes")
BITS, MOST_BITS = 6, 14
"""Of choice in the order of the moves: at the first try, and at most. Each try has one more than
the last, so that a film's chances do not add up with its tries."""
RESTING_FRAMES = 3

# In seconds.
FIRST_PAUSE, PAUSE = (0.2, 0.5), (0.3, 1)
"""The ranges of the wait before the first move is asked for, and before each later one."""
REACTION = 0.15
"""A move that shows sooner after its prompt was no answer to it."""
PATIENCE = 3
"""For a move to show, and for the face to come back to rest."""
LOST = 2
"""The longest that the face may go unrecognised, as it does in profile."""
HELD: dict[Move, float] = dict.fromkeys(MOVES, 0.05) | {"close_eyes": 0.25}
"""How long a move must last. One frame can be misread, and a blink is no move."""
HELD_UNASKED = 0.35
"""How long a move that was not asked for may last."""


class Challenge:
    """It holds no pixels, and can be pickled between frames."""

    def __init__(self, now: float, tries: int = 0, seed: int | None = None) -> None:
        """`tries` counts the earlier challenges that were begun and not passed.

        Without a `seed`, the operating system's randomness is used.
        """
        self.passed = self.failed = False
        self._random, self._bits = Random(seed), min(BITS + tries, MOST_BITS)
        self._moves: Sequence[Move] = MOVES
        self._steps = self._draw()
        self._resting = deque[Reading](maxlen=RESTING_FRAMES)
        self._rest: Reading | None = None
        self._asked: Move | None = None
        self._made: Move | None = None
        """The last move that was asked for, from which the face is coming back."""
        self._due = now + self._random.uniform(*FIRST_PAUSE)
        """When the present move was asked for, or the earliest that the next may be."""
        self._showing: Move | None = None
        self._showing_since = self._last_seen = now

    @property
    def prompt(self) -> Prompt | None:
        return None if self.passed or self.failed else self._asked or "look_ahead"

    def add(self, now: float, reading: Reading | None) -> None:
        """A frame. Its reading is None unless it is known to show the person who was challenged."""
        if not self.prompt:
            return
        if now > self._last_seen + LOST:
            self.failed = True
        elif reading:
            self._last_seen = now
            if self._rest:
                self._judge(now, *move_of(reading, self._rest))
            else:
                self._find_rest(now, reading)

    def _find_rest(self, now: float, reading: Reading) -> None:
        self._resting.append(reading)
        if now >= self._due and len(self._resting) == RESTING_FRAMES:
            self._rest = rest_of(self._resting)
        if self._rest:
            self._ask(now)
        else:
            self.failed = now > self._due + PATIENCE

    def _judge(self, now: float, move: Move, amount: float) -> None:
        showing = move if amount >= 1 else None
        if showing != self._showing:
            self._showing, self._showing_since = showing, now
        held, is_late = now - self._showing_since, now > self._due + PATIENCE
        if showing and showing == self._asked:
            if held >= HELD[showing]:
                self._accept(now)
        elif showing and showing != self._made and held >= HELD_UNASKED:
            self.failed = True
        elif self._asked:
            if is_late:
                self._do_without(now, self._asked)
        elif now >= self._due and amount < SLIGHT:
            self._ask(now)
        else:
            self.failed = is_late

    def _ask(self, now: float) -> None:
        self._asked, self._made, self._due = self._steps.pop(), None, now

    def _accept(self, now: float) -> None:
        self.failed = self._showing_since < self._due + REACTION
        self.passed = not (self.failed or self._steps)
        self._pause(now)

    def _do_without(self, now: float, move: Move) -> None:
        """Start again without a move that was not made, once. The order is as hard to guess."""
        if self._moves != MOVES:
            self.failed = True
            return
        left_out = TURNS if move in TURNS else (move,)
        self._moves = [each for each in MOVES if each not in left_out]
        self._steps = self._draw()
        self._pause(now)

    def _pause(self, now: float) -> None:
        self._asked, self._made = None, self._asked
        self._due = now + self._random.uniform(*PAUSE)

    def _draw(self) -> list[Move]:
        """With a turn and one other move, or without turns both the others."""
        count, turns = math.ceil(self._bits / math.log2(len(self._moves))), set(TURNS)
        while True:
            steps = self._random.choices(self._moves, k=count)
            others = set(steps) - turns
            if (others and turns & set(steps)) or others == set(self._moves):
                return steps
