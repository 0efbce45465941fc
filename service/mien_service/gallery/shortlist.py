"""One key for each subject of a collection, and a fast scan of them all."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

WHOLE = 512
"""A collection of no more than this many is compared in full, and needs no scan."""


class Shortlist:
    def __init__(self) -> None:
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._keys = bytearray()

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, subject_id: str) -> bool:
        return subject_id in self._rows

    def add(self, subject_id: str, keys: Sequence[bytes]) -> None:
        """A subject who is not here yet, with the keys of their photos."""
        self._rows[subject_id] = len(self._ids)
        self._ids.append(subject_id)
        self._keys += keys[0] if len(keys) == 1 else _majority(keys)
        if len(self._ids) == WHOLE:
            _faiss()  # Now, so that no door waits for it.

    def remove(self, subject_id: str) -> None:
        row, size = self._rows.pop(subject_id), len(self._keys) // len(self._ids)
        self._keys[row * size : (row + 1) * size] = self._keys[-size:]
        del self._keys[-size:]
        if (last := self._ids.pop()) != subject_id:
            self._ids[row], self._rows[last] = last, row

    def everybody(self) -> list[str]:
        return sorted(self._ids)

    def nearest(self, key: bytes, count: int) -> list[str]:
        """Those whose keys differ in the fewest bits, nearest first."""
        probe, keys = (np.frombuffer(x, np.uint8).reshape(-1, len(key)) for x in (key, self._keys))
        # More are taken, so that ids settle a tie for the last place and history leaves no mark.
        (distances,), (rows,) = _faiss().knn_hamming(probe, keys, min(count * 3 // 2, len(self)))
        near = zip(distances.tolist(), map(self._ids.__getitem__, rows.tolist()), strict=True)
        return [subject_id for _, subject_id in sorted(near)[:count]]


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
