"""One binary hash for each subject of a collection, and a fast scan of them all."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

WHOLE = 512
"""A collection of no more than this many is compared in full, and needs no scan."""
SURPLUS = 6
"""For each place on a shortlist, so many have their whole hashes compared."""


class HashIndex:
    """The scan is bound by the speed of memory, so it reads only half of each hash."""

    def __init__(self) -> None:
        self.edition = 0
        """It rises with every change."""
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._halves = bytearray(), bytearray()

    def __len__(self) -> int:
        return len(self._ids)

    def among(self, ids: set[str]) -> set[str]:
        """Those of them who are here."""
        return self._rows.keys() & ids

    def add(self, subject_id: str, hashes: Sequence[bytes]) -> None:
        """A subject who is not here yet, with the hashes of their photos."""
        self.edition += 1
        self._rows[subject_id] = len(self._ids)
        self._ids.append(subject_id)
        code = hashes[0] if len(hashes) == 1 else _majority(hashes)
        for halves, half in zip(self._halves, _split(code), strict=True):
            halves += half
        if len(self._ids) == WHOLE:
            _faiss()  # Now, so that no search waits for it.

    def remove(self, subject_id: str) -> None:
        self.edition += 1
        row, size = self._rows.pop(subject_id), len(self._halves[0]) // len(self._ids)
        for halves in self._halves:
            halves[row * size : (row + 1) * size] = halves[-size:]
            del halves[-size:]
        if (last := self._ids.pop()) != subject_id:
            self._ids[row], self._rows[last] = last, row

    def everybody(self) -> list[str]:
        return sorted(self._ids)

    def nearest(self, code: bytes, count: int) -> list[str]:
        """Those whose hashes differ in the fewest bits, nearest first."""
        first, second = (np.frombuffer(x, np.uint8).reshape(len(self), -1) for x in self._halves)
        front, back = (np.frombuffer(half, np.uint8) for half in _split(code))
        wanted = min(SURPLUS * count, len(self))
        (distances,), (rows,) = _faiss().knn_hamming(front[None], first, wanted)
        distances += np.bitwise_count((second[rows] ^ back).view(np.uint64)).sum(1, np.int32)
        # Ids settle ties, so that the order of enrolment leaves no mark.
        close = distances <= np.sort(distances)[:count][-1]
        ids = map(self._ids.__getitem__, rows[close].tolist())
        return [
            each for _, each in sorted(zip(distances[close].tolist(), ids, strict=True))[:count]
        ]


def _split(code: bytes) -> tuple[bytes, bytes]:
    """Alternate bytes, so that each half has every cue."""
    return code[::2], code[1::2]


def _majority(hashes: Sequence[bytes]) -> bytes:
    """Each bit as most of the hashes have it. The least hash has the casting vote."""
    joined = np.frombuffer(b"".join(sorted(hashes)), np.uint8)
    bits = np.unpackbits(joined).reshape(len(hashes), -1)
    return np.packbits(2 * bits.sum(axis=0) + bits[0] > len(hashes)).tobytes()


@cache
def _faiss() -> Any:
    """A small service is spared its memory."""
    import faiss

    return faiss
