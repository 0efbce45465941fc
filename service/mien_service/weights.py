"""Fetching networks from their publishers: the only download that Mien makes."""

import bz2
import fcntl
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, TypeAlias

import httpx

from mien_models.errors import ModelError
from mien_models.networks.weights import HUB, WeightFile
from mien_service.errors import Unavailable

STALL_SECONDS = 30
"""A connection that brings no byte for so long is given up."""

Count: TypeAlias = Callable[[int], None]
"""It gets the bytes so far."""


class _WrongFile(Exception):
    """What has come is not the publisher's file, so none of it is worth keeping."""


def missing_from(folder: Path, files: Sequence[WeightFile]) -> list[WeightFile]:
    """The files that the folder lacks, or holds damaged."""

    def is_intact(file: WeightFile) -> bool:
        try:
            return bool(file.read(folder))
        except ModelError:
            return False

    return [file for file in files if not is_intact(file)]


def fetch(file: WeightFile, folder: Path, count: Count) -> None:
    """Put the file into the folder, whole and checked. A later call resumes a cut download."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / f"{file.name}.part").open("a+b") as part:
        fcntl.flock(part, fcntl.LOCK_EX)  # A command may be fetching what the service is.
        if missing_from(folder, [file]):
            (folder / file.name).write_bytes(_download(file, part, count))
        Path(part.name).unlink(missing_ok=True)
    count(file.size)


def _download(file: WeightFile, part: BinaryIO, count: Count) -> bytes:
    """Each address is asked again for as long as that brings more of the file."""
    causes = {}
    hub = os.environ.get("HF_ENDPOINT", "").rstrip("/") or HUB
    for address in file.addresses:
        url, may_restart = address.format(file.name).replace(HUB, hub), True
        while True:
            held = part.seek(0, os.SEEK_END)
            try:
                _receive(url, part, file.size, count)
                return _checked(file, part, is_packed=url.endswith(".bz2"))
            except _WrongFile as error:
                causes[httpx.URL(url).host] = str(error)
                part.truncate(0)
                if not (held and may_restart):  # Otherwise the older bytes may be at fault.
                    break
                may_restart = False
            except httpx.HTTPError as error:
                causes[httpx.URL(url).host] = _cause(error)
                if part.tell() <= held:
                    break
    told = " or ".join(f"{host} ({cause})" for host, cause in causes.items())
    raise Unavailable(
        "download_failed",
        f"{file.name} could not be fetched from {told}. With no way out, put the files in a "
        "folder and name it in --weights or MIEN_WEIGHTS_DIR.",
    )


def _receive(url: str, part: BinaryIO, size: int, count: Count) -> None:
    """Add the rest of the file to the part."""
    headers = {"Range": f"bytes={part.tell()}-", "Accept-Encoding": "identity"}
    with httpx.stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=STALL_SECONDS
    ) as reply:
        if reply.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        reply.raise_for_status()
        if reply.headers.get("content-type", "").startswith("text/html"):
            raise httpx.HTTPError("a web page came in its place")
        if reply.status_code != httpx.codes.PARTIAL_CONTENT:
            part.truncate(part.seek(0))
        for chunk in reply.iter_bytes():
            part.write(chunk)
            part.flush()
            if part.tell() > 2 * size:
                raise _WrongFile("it is larger than the publisher's file")
            count(min(part.tell(), size))


def _checked(file: WeightFile, part: BinaryIO, is_packed: bool) -> bytes:
    part.seek(0)
    data = part.read()
    try:
        data = bz2.BZ2Decompressor().decompress(data, 2 * file.size) if is_packed else data
    except OSError as error:
        raise _WrongFile(error) from None
    if not file.matches(data):
        raise _WrongFile(f"its SHA-256 is not {file.sha256}")
    return data


def _cause(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.HTTPStatusError):
        return f"it answered {error.response.status_code}"
    if isinstance(error, httpx.TimeoutException):
        return f"nothing came for {STALL_SECONDS} seconds"
    return str(error).rstrip(".")
