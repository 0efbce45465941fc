"""The stage that refuses a face which would make a poor reference."""

from typing import Protocol

from mien_models.appearance.aligned_face import AlignedFace


class Check(Protocol):
    def __call__(self, aligned: AlignedFace) -> None:
        """Raises `PhotoRefused`."""
