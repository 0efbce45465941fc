"""What a model version is, readable without loading the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

from mien_models.arrays import Array
from mien_models.bundle.packing import unpack

REVISION = 2
"""Of the code that reads faces. It rises when old matrices or templates would be misread."""


@dataclass(frozen=True)
class Card:
    kind: Literal["flexible", "hybrid"]
    revision: int
    cues: tuple[str, ...]
    licence: str
    credits: tuple[str, ...]
    notes: str

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return unpack(cls, arrays, "model.card")
