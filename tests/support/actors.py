"""What stands before the camera. An actor is given each frame's prompt, and gives the next frame.

A frame is a reading when the challenge is run alone, and a picture when it is run at a door.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice, repeat
from random import Random
from typing import Generic, TypeAlias, TypeVar

from mien_models.challenge.challenge import Challenge
from mien_models.challenge.prompts import Prompt
from mien_models.challenge.reading import Reading

FPS = 10
REACTION = (0.4, 0.8)
"""Seconds from a new prompt to the start of a movement."""
TURNING = 3
"""Frames between a photo from ahead and one of a turn, which are shown as the first."""
EYES_SHUT = (0.5, 1)
"""Seconds for which people close their eyes. They cannot see that the prompt has changed."""

Frame = TypeVar("Frame")
Actor: TypeAlias = Callable[[Prompt | None], Frame]


@dataclass(frozen=True)
class Repertoire(Generic[Frame]):
    rest: Sequence[Frame]
    moves: Mapping[Prompt, Sequence[Frame]]
    """From rest to the whole move. One that is missing cannot be made."""

    @classmethod
    def of_turns(cls, rest: Sequence[Frame], left: Frame, right: Frame) -> "Repertoire[Frame]":
        on_its_way = [rest[0]] * TURNING
        return cls(rest, {"turn_left": [*on_its_way, left], "turn_right": [*on_its_way, right]})

    def without(self, *moves: Prompt) -> "Repertoire[Frame]":
        return Repertoire(self.rest, {k: v for k, v in self.moves.items() if k not in moves})


class Follower(Generic[Frame]):
    """Makes each move after a reaction time, and holds it until the prompt changes."""

    def __init__(self, repertoire: Repertoire[Frame], random: Random) -> None:
        self._moves, self._rest, self._random = repertoire.moves, cycle(repertoire.rest), random
        self._read: Prompt | None = None
        self._aim: Prompt | None = None
        self._making: Prompt = "look_ahead"
        self._reacting = self._blind = self._progress = 0

    def __call__(self, prompt: Prompt | None) -> Frame:
        if self._blind:
            self._blind -= 1
            self._aim = self._aim if self._blind else None
        else:
            self._notice(prompt)
        if not self._progress and self._aim in self._moves:
            self._making = self._aim
        path = self._moves.get(self._making, ())
        if self._aim != self._making:
            self._progress = max(self._progress - 1, 0)
        elif self._progress < len(path):
            self._progress += 1
            if self._making == "close_eyes" and self._progress == len(path):
                self._blind, self._read = self._frames(EYES_SHUT), None
        return path[self._progress - 1] if self._progress else next(self._rest)

    def _notice(self, prompt: Prompt | None) -> None:
        if prompt != self._read:
            self._read, self._reacting = prompt, self._frames(REACTION)
        elif self._reacting > 1:
            self._reacting -= 1
        else:
            self._aim = prompt

    def _frames(self, seconds: tuple[float, float]) -> int:
        return round(FPS * self._random.uniform(*seconds))


def replay(frames: Sequence[Frame], random: Random) -> Actor[Frame]:
    """To and fro for ever, from a random place."""
    film = islice(cycle(chain(frames, frames[::-1])), random.randrange(len(frames)), None)
    return lambda _: next(film)


def played_once(frames: Sequence[Frame]) -> Actor[Frame]:
    """From the moment that the challenge begins. It stops on its last frame."""
    film = chain(frames, repeat(frames[-1]))
    return lambda _: next(film)


def run(actor: Actor[Reading | None], random: Random) -> float | None:
    """The seconds in which a first challenge is passed, if it is."""
    challenge, frames = Challenge(0, seed=random.getrandbits(64)), 0
    while prompt := challenge.prompt:
        frames += 1
        challenge.add(frames / FPS, actor(prompt))
    return frames / FPS if challenge.passed else None
