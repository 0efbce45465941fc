"""The stage that turns a fitted face into a template."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.bundle.components import component
from mien_models.cues.cue import Cue


class Encoder(Protocol):
    """A template depends on its own photo alone, and on nobody else who is enrolled."""

    @property
    def needs_colour(self) -> bool: ...

    def encode(self, aligned: AlignedFace) -> bytes: ...


@component("cue-encoder", "cues")
@dataclass(frozen=True)
class CueEncoder:
    """A template is its cues' descriptors, end to end."""

    cues: tuple[Cue, ...]

    @property
    def needs_colour(self) -> bool:
        return any(cue.needs_colour for cue in self.cues)

    def encode(self, aligned: AlignedFace) -> bytes:
        return b"".join(cue.describe(aligned).tobytes() for cue in self.cues)

    @cached_property
    def spans(self) -> list[tuple[Cue, slice]]:
        """Each cue, and where its descriptor lies in a template."""
        ends = np.cumsum([cue.size for cue in self.cues]).tolist()
        return [(cue, slice(end - cue.size, end)) for cue, end in zip(self.cues, ends, strict=True)]
