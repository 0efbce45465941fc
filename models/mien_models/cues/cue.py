"""A cue is one kind of evidence of identity, such as shape or an embedding."""

from typing import Protocol

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Array, Floats


class Cue(Protocol):
    """A photo's descriptor is `size` int8 values. A subject's is `subject_size`, and its first
    `size` values can stand as a probe."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def subject_size(self) -> int: ...

    @property
    def needs_colour(self) -> bool: ...

    @property
    def runs_network(self) -> bool: ...

    def describe(self, aligned: AlignedFace) -> Array: ...

    def merge(self, descriptors: Array) -> Array:
        """One descriptor of a subject, from those of one or more photos."""

    def compare(self, probe: Array, subjects: Array) -> Floats:
        """The evidence for each row of `subjects`: a z-score among typical strangers."""

    def weight(self, probe: Array) -> float:
        """This cue's fusion weight, given what the probe shows."""

    def hash_vectors(self, descriptor: Array) -> Floats:
        """Rows whose dot products roughly follow `compare`. Their signs make a binary hash."""

    def hash_shares(self, probe: Array) -> Floats:
        """Each of those rows' share in a comparison with this probe."""
