"""One binary hash for each subject of a collection, and a fast search of them all."""

from collections.abc import Sequence

import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.numerics.compiling import kernel

WHOLE = 512
"""A collection of no more than this many is compared in full, and needs no scan."""
SEGMENT = 32
"""Bytes of a hash that are stored together."""
SCANNED_SHARE = 0.2
"""Of the query's weight. The scan is bound by the speed of memory, so it reads no more."""
SURVIVORS = 4
"""So many times the square root of the population pass the scan, and no fewer than `WHOLE`."""

_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0) * np.float32(2) - 1
"""(8, 256): each byte's bits, as 1 and -1."""


def binary_hash(projection: Floats) -> bytes:
    return np.packbits(projection > 0).tobytes()


class HashIndex:
    """A search scans the segments that weigh most in the query by Hamming distance. It then orders
    the nearest subjects by the dot product of the whole query with their bits, which is the
    asymmetric distance of Gordo and Perronnin (2011)."""

    def __init__(self) -> None:
        self.edition = 0
        """It rises with every change."""
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._segments: list[bytearray] = []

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
        self._segments = self._segments or [bytearray() for _ in code[::SEGMENT]]
        for number, segment in enumerate(self._segments):
            segment.extend(code[number * SEGMENT : (number + 1) * SEGMENT])

    def remove(self, subject_id: str) -> None:
        self.edition += 1
        row = self._rows.pop(subject_id)
        for segment in self._segments:
            segment[row * SEGMENT : (row + 1) * SEGMENT] = segment[-SEGMENT:]
            del segment[-SEGMENT:]
        if (last := self._ids.pop()) != subject_id:
            self._ids[row], self._rows[last] = last, row

    def everybody(self) -> list[str]:
        return sorted(self._ids)

    def nearest(self, query: Floats, count: int) -> list[str]:
        """Nearest first. `query` has a value for each bit of a hash."""
        parts = query.astype(np.float32).reshape(len(self._segments), -1)
        weights = np.vecdot(parts, parts)
        rows = self._scan(parts, weights, max(WHOLE, int(SURVIVORS * len(self) ** 0.5)))
        scores = np.zeros(len(rows), np.float32)
        for number in np.flatnonzero(weights).tolist():
            table = parts[number].reshape(SEGMENT, 8) @ _SIGNS
            _add_lookups(scores, table, self._segment(number), rows)
        # Ids settle ties, so that the order of enrolment leaves no mark.
        best = scores >= np.sort(scores)[-count:][0]
        ids = map(self._ids.__getitem__, rows[best].tolist())
        return [each for _, each in sorted(zip((-scores[best]).tolist(), ids, strict=True))[:count]]

    def _scan(self, parts: Floats, weights: Floats, count: int) -> Indices:
        """The rows of the nearest `count`, and of those that tie with them."""
        order = np.argsort(-weights, kind="stable")
        last = np.searchsorted(weights[order].cumsum(), SCANNED_SHARE * weights.sum())
        distances = np.zeros(len(self), np.uint16)
        for number in order[: last + 1]:
            code = np.packbits(parts[number] > 0).view(np.uint64)
            _add_distances(distances, code, self._segment(number).view(np.uint64))
        return np.flatnonzero(distances <= _kth_least(distances, min(count, len(self))))

    def _segment(self, number: int) -> Array:
        return np.frombuffer(self._segments[number], np.uint8)


def warm_up() -> None:
    index = HashIndex()
    index.add("", [bytes(SEGMENT)])
    index.nearest(np.ones(8 * SEGMENT), 1)


def _majority(hashes: Sequence[bytes]) -> bytes:
    """Each bit as most of the hashes have it. The least hash has the casting vote."""
    joined = np.frombuffer(b"".join(sorted(hashes)), np.uint8)
    bits = np.unpackbits(joined).reshape(len(hashes), -1)
    return np.packbits(2 * bits.sum(axis=0) + bits[0] > len(hashes)).tobytes()


@kernel
def _add_distances(distances: Array, code: Array, words: Array) -> None:
    for row in range(len(distances)):
        differing = np.int64(0)
        for word in range(SEGMENT // 8):
            differing += _bit_count(words[row * (SEGMENT // 8) + word] ^ code[word])
        distances[row] += differing


@kernel
def _bit_count(x: np.uint64) -> np.int64:
    """The compiler knows this form, and emits the processor's own instruction."""
    x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    x = (x & pairs) + ((x >> np.uint64(2)) & pairs)
    x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((x * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _kth_least(distances: Array, k: int) -> int:
    counts = np.zeros(distances.max() + 1, np.int32)
    for distance in distances:
        counts[distance] += 1
    return int((counts.cumsum() < k).sum())


@kernel
def _add_lookups(scores: Floats, table: Floats, segment: Array, rows: Indices) -> None:
    for i, row in enumerate(rows):
        for byte in range(SEGMENT):
            scores[i] += table[byte, segment[row * SEGMENT + byte]]
