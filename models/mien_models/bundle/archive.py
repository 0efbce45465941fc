"""Model files: named arrays in a NumPy zip, never pickled."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from mien_models.arrays import Array, Arrays
from mien_models.errors import ModelError

SHIPPED = Path(__file__).parents[1] / "shipped"
MAX_BYTES = 1 << 30

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    EOFError,
    MemoryError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def read_shipped(name: str) -> Arrays:
    return read_arrays(SHIPPED / f"{name}.npz")


def read_arrays(source: Path | BinaryIO) -> Arrays:
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("it unpacks to more than 1 GiB")
            arrays = {}
            for name in archive.namelist():
                with archive.open(name) as member:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member)
            return arrays
    except _DAMAGE as error:
        raise ModelError(f"This is not a readable model file: {error}") from error


def write_arrays(target: Path | BinaryIO, arrays: Mapping[str, Array]) -> None:
    """The same arrays always give the same bytes."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, array in sorted(arrays.items()):
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
