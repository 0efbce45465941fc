"""A few short vectors for each subject of a collection, and an exact search of them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.numerics.compiling import kernel

SKETCH_SIZE = 256
LONG_SCAN = 2**25
"""Bytes. From this size two threads share a search."""


class KeyTable:
    """A key is (views, n) int8 values. A search reads one view of every key."""

    def __init__(self) -> None:
        self.edition = 0
        """It rises with every change."""
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._views: list[bytearray] = []

    def __len__(self) -> int:
        return len(self._ids)

    def among(self, ids: set[str]) -> set[str]:
        """Those of them who are here."""
        return self._rows.keys() & ids

    def add(self, subject_id: str, key: Array) -> None:
        """A subject who is not here yet."""
        self.edition += 1
        self._rows[subject_id] = len(self._ids)
        self._ids.append(subject_id)
        self._views = self._views or [bytearray() for _ in key]
        for number, view in enumerate(self._views):
            view += key[number].data

    def remove(self, subject_id: str) -> None:
        self.edition += 1
        row = self._rows.pop(subject_id)
        for view in self._views:
            size = len(view) // len(self._ids)
            view[row * size : (row + 1) * size] = view[-size:]
            del view[-size:]
        if (last := self._ids.pop()) != subject_id:
            self._ids[row], self._rows[last] = last, row

    def everybody(self) -> list[str]:
        return sorted(self._ids)

    def nearest(self, view: int, vector: Array, count: int) -> list[str]:
        """By Euclidean distance, nearest first."""
        keys = np.frombuffer(self._views[view], np.int8).reshape(len(self), -1)

        def scan(start: int, stop: int) -> list[tuple[int, str]]:
            found = _nearest(keys[start:stop], vector.astype(np.int16), min(count, stop - start))
            return [(distance, self._ids[start + row]) for distance, row in found.tolist()]

        if keys.nbytes < LONG_SCAN:
            found = scan(0, len(keys))
        else:
            with ThreadPoolExecutor(1) as helper:
                second = helper.submit(scan, len(keys) // 2, len(keys))
                found = scan(0, len(keys) // 2) + second.result()
        return [subject_id for _, subject_id in sorted(found)[:count]]


def sketch(vector: Floats) -> Array:
    """A key for a long vector: it is folded short, which keeps cosines on average."""
    folded = np.pad(vector, (0, -len(vector) % SKETCH_SIZE)).reshape(-1, SKETCH_SIZE).sum(axis=0)
    scale = 20 / (np.sqrt(np.mean(folded**2)) + 1e-9)
    return np.asarray(np.rint(folded * scale).clip(-127, 127), np.int8)


def merged_sketch(sketches: Sequence[bytes]) -> Array:
    """(1, SKETCH_SIZE)"""
    rows = int8_rows(sketches)
    return rows if len(rows) == 1 else sketch(rows.mean(axis=0))[None]


def int8_rows(rows: Sequence[bytes]) -> Array:
    return np.frombuffer(b"".join(rows), np.int8).reshape(len(rows), -1)


def warm_up() -> None:
    table = KeyTable()
    table.add("", key := np.zeros((1, SKETCH_SIZE), np.int8))
    table.nearest(0, key[0], 1)


@kernel
def _nearest(keys: Array, vector: Array, count: int) -> Array:
    """(count, 2): squared distances, rising, and their rows."""
    best = np.full((count, 2), 2**31, np.int64)
    for row in range(len(keys)):
        distance = np.int32(0)
        for i in range(len(vector)):
            gap = np.int16(np.int16(keys[row, i]) - vector[i])
            distance = np.int32(distance + np.int32(gap) * np.int32(gap))
        if distance < best[-1, 0]:
            place = count - 1
            while place and distance < best[place - 1, 0]:
                best[place, 0], best[place, 1] = best[place - 1, 0], best[place - 1, 1]
                place -= 1
            best[place, 0], best[place, 1] = distance, row
    return best
