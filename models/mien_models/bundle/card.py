"""What a model version is, readable without loading the model."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pydantic import TypeAdapter

from mien_models.arrays import Array
from mien_models.bundle.components import MANIFEST, component
from mien_models.bundle.kinds import Kind
from mien_models.errors import ModelError

REVISION = 4
"""Of the code that reads faces. It rises when old matrices or templates would be misread."""


@component("card", "kind revision cues licence credits notes liveness?")
@dataclass(frozen=True)
class Card:
    kind: Kind
    revision: int
    cues: tuple[str, ...]
    licence: str
    credits: tuple[str, ...]
    notes: str
    liveness: bool = False
    """Whether the version checks liveness."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        try:
            return TypeAdapter(cls).validate_python(json.loads(arrays[MANIFEST].tobytes())["card"])
        except (KeyError, RecursionError, TypeError, ValueError) as error:
            raise ModelError("The model has no readable card.") from error
