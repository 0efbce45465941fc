"""The stage that turns a fitted face into a template."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import ClassVar, Protocol

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.bundle.components import component
from mien_models.cues.blocks import BlockCue
from mien_models.cues.embedding import EmbeddingCue


class Encoder(Protocol):
    """A template depends on its own photo alone, and on nobody else who is enrolled."""

    @property
    def needs_colour(self) -> bool: ...

    def encode(self, aligned: AlignedFace) -> bytes: ...


@component("cue-encoder", "cues")
@dataclass(frozen=True)
class CueEncoder:
    """A template is the appearance cues' descriptors, end to end."""

    needs_colour: ClassVar[bool] = False
    cues: tuple[BlockCue, ...]

    def encode(self, aligned: AlignedFace) -> bytes:
        return b"".join(cue.describe(aligned).tobytes() for cue in self.cues)

    @cached_property
    def spans(self) -> list[tuple[BlockCue, slice]]:
        """Each cue, and where its descriptor lies in a template."""
        return list(zip(self.cues, _slices(cue.size for cue in self.cues), strict=True))

    @cached_property
    def subject_spans(self) -> list[slice]:
        """Where each cue's descriptor lies in a subject's."""
        return _slices(cue.subject_size for cue in self.cues)


@component("hybrid-encoder", "embedding appearance")
@dataclass(frozen=True)
class HybridEncoder:
    """A template is an embedding, and then the appearance cues. A probe may go without those."""

    needs_colour: ClassVar[bool] = True
    embedding: EmbeddingCue
    appearance: CueEncoder

    def encode(self, aligned: AlignedFace) -> bytes:
        embedding = self.embedding.describe(aligned)
        if aligned.probe and not self.embedding.needs_help(embedding, aligned.cues):
            return embedding.tobytes()
        return embedding.tobytes() + self.appearance.encode(aligned)


def _slices(sizes: Iterable[int]) -> list[slice]:
    return [slice(start, end) for start, end in pairwise(accumulate(sizes, initial=0))]
