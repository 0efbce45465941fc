"""One key for each subject of a collection, and a fast scan of them all."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

WHOLE = 512
"""A collection of no more than this many is compared in full, and needs no scan."""
SURPLUS = 6
"""For each place on a shortlist, so many have their whole keys compared."""


class Shortlist:
    """The scan is bound by the speed of memory, so it reads only half of each key."""

    def __init__(self) -> None:
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._halves = bytearray(), bytearray()

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, subject_id: str) -> bool:
        return subject_id in self._rows

    def add(self, subject_id: str, keys: Sequence[bytes]) -> None:
        """A subject who is not here yet, with the keys of their photos."""
        self._rows[subject_id] = len(self._ids)
        self._ids.append(subject_id)
        key = keys[0] if len(keys) == 1 else _majority(keys)
        for halves, half in zip(self._halves, _split(key), strict=True):
            halves += half
        if len(self._ids) == WHOLE:
            _faiss()  # Now, so that no door waits for it.

    def remove(self, subject_id: str) -> None:
        row, size = self._rows.pop(subject_id), len(self._halves[0]) // len(self._ids)
        for halves in self._halves:
            halves[row * size : (row + 1) * size] = halves[-size:]
            del halves[-size:]
        if (last := self._ids.pop()) != subject_id:
            self._ids[row], self._rows[last] = last, row

    def everybody(self) -> list[str]:
        return sorted(self._ids)

    def nearest(self, key: bytes, count: int) -> list[str]:
        """Those whose keys differ in the fewest bits, nearest first."""
        first, second = (np.frombuffer(x, np.uint8).reshape(len(self), -1) for x in self._halves)
        front, back = (np.frombuffer(half, np.uint8) for half in _split(key))
        wanted = min(SURPLUS * count, len(self))
        (distances,), (rows,) = _faiss().knn_hamming(front[None], first, wanted)
        distances += np.bitwise_count((second[rows] ^ back).view(np.uint64)).sum(1, np.int32)
        # Ids settle ties, so that the order of enrolment leaves no mark.
        close = distances <= np.sort(distances)[:count][-1]
        ids = map(self._ids.__getitem__, rows[close].tolist())
        return [
            each for _, each in sorted(zip(distances[close].tolist(), ids, strict=True))[:count]
        ]


def _split(key: bytes) -> tuple[bytes, bytes]:
    """Alternate bytes, so that each half has every cue."""
    return key[::2], key[1::2]


def _majority(keys: Sequence[bytes]) -> bytes:
    """Each bit as most of the keys have it. The least key has the casting vote."""
    joined = np.frombuffer(b"".join(sorted(keys)), np.uint8)
    bits = np.unpackbits(joined).reshape(len(keys), -1)
    return np.packbits(2 * bits.sum(axis=0) + bits[0] > len(keys)).tobytes()


@cache
def _faiss() -> Any:
    """A small service is spared its memory."""
    import faiss

    return faiss
