"""The stage that ranks enrolled subjects against a probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from mien_models.arrays import Array, Floats


@dataclass(frozen=True)
class Match:
    index: int
    """The subject's place in the gallery."""
    score: float
    """-log10 of the chance that a stranger scores as high against the collection."""
    cues: dict[str, float]
    """Each cue's part of the evidence."""


class Gallery(Protocol):
    """Subjects made ready for ranking, with whatever depends on who they are."""

    @property
    def nbytes(self) -> int: ...

    def rank(self, template: bytes, cues: Sequence[str] | None = None, top: int = 3) -> list[Match]:
        """The best `top` subjects, and at least two if there are two."""


class Matcher(Protocol):
    @property
    def shortlist(self) -> int:
        """How many subjects of a large collection are compared in full."""

    def subject(self, templates: Sequence[bytes]) -> Array:
        """All that is compared of one subject, from their photos' templates."""

    def fuse(self, templates: Sequence[bytes]) -> bytes:
        """One probe, from the probes of several frames of one face."""

    def binary_hash(self, template: bytes) -> bytes:
        """A multiple of 32 bytes. Like faces share many more than half of the bits."""

    def hash_query(self, template: bytes, cues: Sequence[str] | None = None) -> Floats:
        """A value for each bit. Its dot product with a subject's bits follows their evidence."""

    def gallery(self, subjects: Sequence[Array], population: int) -> Gallery:
        """Of one subject or more: everybody in a collection of `population`, or its shortlist."""

    def outsiders(self, new: Sequence[bytes], known: Sequence[bytes]) -> list[int]:
        """Which new photos clearly show another person than the rest. `known` is oldest first."""
