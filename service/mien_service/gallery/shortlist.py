"""One short vector for each subject of a collection, and a fast scan of them all."""

from collections.abc import Sequence

import numpy as np

from mien_models.arrays import Array, Floats, kernel


class Shortlist:
    """Vectors are held in eight bits, since the scan is bound by the speed of memory."""

    def __init__(self, length: int) -> None:
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._codes = np.empty((0, length), np.int8)
        self._steps = np.empty(0, np.float32)

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, ids: Sequence[str], vectors: Floats) -> None:
        """None of the `ids` may be here already. `vectors` is (len(ids), length)."""
        start, end = len(self), len(self) + len(ids)
        if end > len(self._steps):
            self._codes, self._steps = (
                _grown(array[:start], 2 * end) for array in (self._codes, self._steps)
            )
        self._codes[start:end], self._steps[start:end] = _quantise(vectors)
        self._rows.update(zip(ids, range(start, end), strict=True))
        self._ids.extend(ids)

    def discard(self, subject_id: str) -> None:
        row = self._rows.pop(subject_id, None)
        if row is None:
            return
        last_id, last = self._ids.pop(), len(self._ids)
        if row != last:
            self._ids[row], self._rows[last_id] = last_id, row
            self._codes[row], self._steps[row] = self._codes[last], self._steps[last]

    def everybody(self) -> list[str]:
        return sorted(self._ids)

    def nearest(self, vector: Floats, count: int) -> list[str]:
        """Those with the largest dot products, in order of id: history leaves no mark."""
        size = len(self)
        if size <= count:
            return self.everybody()
        probe = _quantise(vector[None])[0][0]
        rows = _scan(self._codes[:size], self._steps[:size], probe, count)
        return sorted(self._ids[row] for row in rows.tolist())


def warm_up() -> None:
    trial = Shortlist(2)
    trial.add(["a", "b"], np.eye(2))
    trial.nearest(np.ones(2), 1)


def _grown(array: Array, rows: int) -> Array:
    larger = np.empty((rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _quantise(vectors: Floats) -> tuple[Array, Floats]:
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-20) / 127
    return np.rint(vectors / steps[:, None]).astype(np.int8), steps


@kernel
def _scan(codes: Array, steps: Floats, probe: Array, count: int) -> Array:
    scores = np.full(count, -1e30, np.float32)
    rows = np.zeros(count, np.int64)
    weakest = 0
    for row in range(codes.shape[0]):
        total = np.int32(0)
        for column in range(codes.shape[1]):
            total = np.int32(total + np.int32(codes[row, column]) * np.int32(probe[column]))
        score = np.float32(total) * steps[row]
        if score > scores[weakest]:
            scores[weakest], rows[weakest] = score, row
            weakest = int(scores.argmin())
    return rows
