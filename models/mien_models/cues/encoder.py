"""The stage that turns a fitted face into a template."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Protocol

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.bundle.components import component
from mien_models.cues.cue import Cue

_HELPER = ThreadPoolExecutor(1)
_IN_HAND: set[int] = set()
"""The threads that are encoding. A helper gains nothing once the cores are in use."""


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
        """A second thread reads a lone probe's appearance while its network runs."""

        def describe(cues: Iterable[Cue]) -> dict[str, bytes]:
            return {cue.name: cue.describe(aligned).tobytes() for cue in cues}

        networks = [cue for cue in self.cues if cue.runs_network]
        _IN_HAND.add(threading.get_ident())
        try:
            if aligned.probe and networks and len(_IN_HAND) == 1:
                others = _HELPER.submit(describe, [c for c in self.cues if not c.runs_network])
                descriptors = describe(networks) | others.result()
            else:
                descriptors = describe(self.cues)
        finally:
            _IN_HAND.discard(threading.get_ident())
        return b"".join(descriptors[cue.name] for cue in self.cues)

    @cached_property
    def spans(self) -> list[tuple[Cue, slice]]:
        """Each cue, and where its descriptor lies in a template."""
        return list(zip(self.cues, _slices(cue.size for cue in self.cues), strict=True))

    @cached_property
    def subject_spans(self) -> list[slice]:
        """Where each cue's descriptor lies in a subject's."""
        return _slices(cue.subject_size for cue in self.cues)


def _slices(sizes: Iterable[int]) -> list[slice]:
    return [slice(start, end) for start, end in pairwise(accumulate(sizes, initial=0))]
