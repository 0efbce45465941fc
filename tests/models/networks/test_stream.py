import random

import numpy as np
import pytest

from mien_models.errors import ModelError
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.networks.dlib.layers import read_detector, read_resnet
from mien_models.networks.dlib.stream import Stream
from mien_models.networks.weights import DETECTOR, PREDICTOR, RESNET

READERS = {RESNET: read_resnet, DETECTOR: read_detector, PREDICTOR: FivePoints.read}
every_file = pytest.mark.parametrize("file", READERS, ids=["resnet", "detector", "predictor"])


def written(*numbers):
    data = b""
    for number in numbers:
        length = max(1, (abs(number).bit_length() + 7) // 8)
        data += bytes([length | 0x80 * (number < 0)]) + abs(number).to_bytes(length, "little")
    return data


def test_numbers_read_the_same_one_by_one_and_in_bulk():
    rng = random.Random(0)
    numbers = [rng.choice((-1, 1)) * rng.getrandbits(rng.randrange(56)) for _ in range(500)]
    assert Stream(written(*numbers)).integers(500) == numbers
    assert Stream(written(*numbers)).remaining_integers().tolist() == numbers


def test_reals_are_a_mantissa_and_an_exponent():
    assert Stream(written(16, -4, -3, 2, 0, 11)).reals(3).tolist() == [1, -12, 0]


@pytest.mark.parametrize(
    ("data", "read"),
    [
        (b"", Stream.integer),
        (b"\x00", Stream.integer),
        (b"\x09" + bytes(9), Stream.integer),
        (b"\x03\x01", Stream.remaining_integers),
        (written(1, 32000), lambda stream: stream.reals(1)),
        (written(2**64 - 1, 0), lambda stream: stream.reals(1)),
        (written(2**40), Stream.name),
        (written(-1), Stream.name),
        (written(2, *[2**60] * 4), Stream.tensor),
        (written(2, -1, -1, 1, 1) + bytes(4), Stream.tensor),
        (written(2, 1, 1, 1, 1) + np.float32("nan").tobytes(), Stream.tensor),
        (written(2) * 50, Stream.skip_versions),
    ],
)
def test_malformed_values_are_refused(data, read):
    with pytest.raises(ModelError, match=r"byte \d+"):
        read(Stream(data))


@every_file
def test_files_of_another_length_or_kind_are_refused(dlib_files, file):
    data = dlib_files[file]
    others = [content for other, content in dlib_files.items() if other is not file]
    for damaged in [*(data[:n] for n in (0, 7, 400, len(data) // 2, -1)), data + b"\0", *others]:
        with pytest.raises(ModelError):
            READERS[file](damaged)


@every_file
def test_changed_bytes_raise_nothing_but_model_errors(dlib_files, file):
    rng, refused = random.Random(1), 0
    for _ in range(12 if file is PREDICTOR else 60):
        data = bytearray(dlib_files[file])
        for _ in range(3):
            data[rng.randrange(-200, 400)] = rng.randrange(256)
        try:
            READERS[file](bytes(data))
        except ModelError:
            refused += 1
    assert refused >= 6
