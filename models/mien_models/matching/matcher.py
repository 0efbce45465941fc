"""The stage that ranks enrolled subjects against a probe."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np

from mien_models.arrays import Array, Floats


@dataclass(frozen=True)
class Match:
    index: int
    """The subject's place in the gallery."""
    score: float
    """-log10 of the chance that a stranger scores as high against the collection."""
    cues: dict[str, float]
    """Each cue's part of the evidence."""


class KeyQuery(NamedTuple):
    """For the `wanted` subjects whose keys lie nearest to `vector` in one view."""

    view: int
    vector: Array
    wanted: int


class Gallery(Protocol):
    """Subjects made ready for ranking, with whatever depends on who they are."""

    @property
    def nbytes(self) -> int: ...

    def rank(self, template: bytes, cues: Sequence[str] | None = None) -> Iterator[Match]:
        """The best subjects first."""


class Matcher(Protocol):
    def subject(self, templates: Sequence[bytes]) -> Array:
        """All that is compared of one subject, from their photos' templates."""

    def fuse(self, templates: Sequence[bytes]) -> bytes:
        """One probe, from the probes of several frames of one face."""

    def photo_key(self, template: bytes) -> bytes:
        """What the search of a large collection needs of a photo."""

    def subject_key(self, photo_keys: Sequence[bytes]) -> Array:
        """(views, n) int8 values. Those of like faces lie near to each other."""

    def key_query(self, template: bytes) -> KeyQuery: ...

    def gallery(self, subjects: Sequence[Array], population: int) -> Gallery:
        """Of one subject or more: everybody in a collection of `population`, or the nearest."""

    def outsiders(self, new: Sequence[bytes], known: Sequence[bytes]) -> list[int]:
        """Which new photos clearly show another person than the rest. `known` is oldest first."""


@dataclass(frozen=True)
class Rows:
    """A gallery that needs nothing but its subjects' descriptors."""

    ranker: Callable[[bytes, Array, int, Sequence[str] | None], Iterator[Match]]
    subjects: Array
    population: int

    @property
    def nbytes(self) -> int:
        return self.subjects.nbytes

    def rank(self, template: bytes, cues: Sequence[str] | None = None) -> Iterator[Match]:
        return self.ranker(template, self.subjects, self.population, cues)


def best_matches(
    parts: dict[str, Floats], scores: Callable[[Floats, int], Floats]
) -> Iterator[Match]:
    """By the sum of the cues' evidence. `scores` takes that, falling, and the first's index."""
    evidence = reduce(np.add, parts.values())
    order = np.argsort(-evidence, kind="stable")
    falling = scores(evidence[order], order[0])
    for index, score in zip(order.tolist(), falling.tolist(), strict=True):
        yield Match(index, score, {cue: part.item(index) for cue, part in parts.items()})
