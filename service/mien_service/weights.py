"""Fetching the network weights from their publisher: the only download that Mien makes."""

import bz2
import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import httpx

from mien_models.errors import ModelError
from mien_models.networks.weights import WEIGHTS, WeightFile
from mien_service.errors import Unavailable

PUBLISHER = "https://github.com/davisking/dlib-models/raw/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2"
TIMEOUT_SECONDS = 30


def fetch_weights(
    folder: Path,
    on_progress: Callable[[int, int], None],
    source: str = PUBLISHER,
    files: Sequence[WeightFile] = WEIGHTS,
) -> None:
    """Put the files that `folder` lacks into it, each whole and checked or not at all.

    `on_progress` gets the unpacked bytes so far and in all.
    """
    done, total = 0, sum(file.size for file in files)
    for file in files:
        if not _is_intact(file, folder):
            url, data = f"{source}/{file.name}.bz2", bytearray()
            try:
                for piece in _download(url, file.size):
                    data += piece
                    on_progress(done + len(data), total)
                if hashlib.sha256(data).hexdigest() != file.sha256:
                    raise ValueError(f"its SHA-256 is not {file.sha256}")
                _store(folder / file.name, data)
            except (httpx.HTTPError, OSError, EOFError, ValueError) as error:
                raise Unavailable(
                    "download_failed",
                    f"{url} could not be fetched: {error}. Try again, or put the files from "
                    f"{source} in a folder and pass it as --weights.",
                ) from error
        done += file.size
        on_progress(done, total)


def _is_intact(file: WeightFile, folder: Path) -> bool:
    try:
        file.read(folder)
    except ModelError:
        return False
    return True


def _download(url: str, room: int) -> Iterator[bytes]:
    """The unpacked pieces of a bzip2 file, up to `room` bytes."""
    unpacker = bz2.BZ2Decompressor()
    with httpx.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS) as response:
        if not response.is_success:
            raise ValueError(f"the server answered {response.status_code}")
        for packed in response.iter_bytes():
            piece = unpacker.decompress(packed, room + 1)
            room -= len(piece)
            if room < 0:
                raise ValueError("it is larger than the publisher's file")
            yield piece


def _store(path: Path, data: bytearray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        partial.write_bytes(data)
        partial.replace(path)
