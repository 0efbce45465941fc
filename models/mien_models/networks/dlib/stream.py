"""The values of dlib's serialisation, read with every length checked against the file's.

A whole number is a control byte (its length, and the sign in the top bit), then its bytes, lowest
first. A real is two whole numbers: mantissa and exponent. Only tensors hold raw floats.
"""

import math
from typing import NoReturn

import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.errors import ModelError
from mien_models.numerics.compiling import kernel

_LONGEST_NAME = 64
_LARGEST_EXPONENT = 128


class Stream:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def refuse(self, reason: str) -> NoReturn:
        raise ModelError(f"These are not usable dlib weights: {reason} (byte {self._at}).")

    def take(self, count: int) -> bytes:
        if not 0 <= count <= len(self._data) - self._at:
            self.refuse("the file ends too soon")
        self._at += count
        return self._data[self._at - count : self._at]

    def integer(self) -> int:
        (control,) = self.take(1)
        if not 1 <= control & 0x7F <= 8:
            self.refuse("a number is malformed")
        size = int.from_bytes(self.take(control & 0x7F), "little")
        return -size if control & 0x80 else size

    def integers(self, count: int) -> list[int]:
        return [self.integer() for _ in range(count)]

    def remaining_integers(self) -> Indices:
        """The rest of a file of nothing but whole numbers, millions of them."""
        rest = np.frombuffer(self._data, np.uint8, offset=self._at)
        numbers = np.empty(len(rest) // 2, np.int64)
        count, used = _decode(rest, numbers)
        self._at += used
        self.end()
        return numbers[:count]

    def reals(self, count: int) -> Floats:
        pairs = self.integers(2 * count)
        if any(abs(number) >> 63 for number in pairs):
            self.refuse("a number is out of range")
        return self.as_reals(np.reshape(pairs, (count, 2)))

    def as_reals(self, pairs: Indices) -> Floats:
        """(..., 2) mantissas and exponents to (...) reals."""
        mantissas, exponents = pairs[..., 0], pairs[..., 1]
        if (np.abs(exponents) > _LARGEST_EXPONENT).any():
            self.refuse("a number is out of range")
        return np.asarray(mantissas * np.exp2(exponents))

    def name(self) -> bytes:
        length = self.integer()
        if length > _LONGEST_NAME:
            self.refuse("a layer's name is too long")
        return self.take(length)

    def tensor(self) -> Floats:
        """Flat: the layers give their tensors' shapes separately."""
        self.expect(2)
        shape = self.integers(4)
        if min(shape) < 0:
            self.refuse("a tensor has a negative size")
        values = np.frombuffer(self.take(4 * math.prod(shape)), "<f4")
        if not np.isfinite(values).all():
            self.refuse("a weight is not finite")
        return values

    def expect(self, *wanted: int | bytes) -> None:
        """Read past numbers and names whose values are known."""
        for value in wanted:
            found = self.name() if isinstance(value, bytes) else self.integer()
            if found != value:
                self.refuse(f"expected {value!r}, found {found!r}")

    def skip_versions(self) -> None:
        """Nested layers each write a version of 1 or 2 on the way in, and the innermost a 3."""
        while (version := self.integer()) != 3:
            if version not in (1, 2):
                self.refuse(f"a layer has the unknown version {version}")

    def end(self) -> None:
        if self._at != len(self._data):
            self.refuse("something unexpected follows")


@kernel
def _decode(data: Array, numbers: Indices) -> tuple[int, int]:
    """Fill `numbers` up to the first malformed one. Gives their count and the bytes used."""
    count = at = 0
    while at < len(data):
        length = np.int64(data[at] & 0x7F)
        if not 1 <= length <= 7 or at + length >= len(data):
            break
        size = np.int64(0)
        for place in range(length):
            size |= np.int64(data[at + 1 + place]) << (8 * place)
        numbers[count] = -size if data[at] & 0x80 else size
        count += 1
        at += 1 + int(length)
    return count, at
