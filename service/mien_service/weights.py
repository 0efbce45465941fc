"""Fetching networks from their publishers: the only download that Mien makes."""

import bz2
import hashlib
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, TypeAlias

from mien_models.errors import ModelError
from mien_models.networks.weights import WeightFile
from mien_service.errors import Unavailable

STALL_SECONDS = 6
"""A download that brings no byte for so long has failed, whatever its client still tries."""

Progress: TypeAlias = Callable[[int, int], None]
"""It gets the bytes so far and in all."""


def missing_from(folder: Path, files: Sequence[WeightFile]) -> list[WeightFile]:
    """The files that the folder lacks, or holds damaged."""

    def is_intact(file: WeightFile) -> bool:
        try:
            return bool(file.read(folder))
        except ModelError:
            return False

    return [file for file in files if not is_intact(file)]


def fetch_weights(folder: Path, files: Sequence[WeightFile], on_progress: Progress) -> None:
    """Put the files into the folder, each whole and checked or not at all."""
    done, total = 0, sum(file.size for file in files)
    for file in files:
        source = f"huggingface.co/{file.hub[0]}" if file.hub else file.url
        try:
            for received in _Download(file, folder).progress():
                on_progress(done + received, total)
        except Exception as error:  # The hub's client and its HTTP library share no narrower base.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise Unavailable(
                "download_failed",
                f"{file.name} could not be fetched from {source}: {cause}. Try again, or put the "
                "files in a folder and name it in --weights or MIEN_WEIGHTS_DIR.",
            ) from error
        done += file.size
        on_progress(done, total)


class _Download:
    """In a thread of its own, which can be left behind if it stalls."""

    def __init__(self, file: WeightFile, folder: Path) -> None:
        self._file = file
        self._folder = folder
        self._received = 0
        self._outcome = Future[None]()

    def progress(self) -> Iterator[int]:
        fetch = self._from_hub() if self._file.hub else self._from_url
        threading.Thread(target=self._run, args=[fetch], daemon=True).start()
        seen, since = 0, time.monotonic()
        while not wait([self._outcome], timeout=0.1).done:
            if self._received > seen:
                seen, since = self._received, time.monotonic()
                yield seen
            elif seen < self._file.size and time.monotonic() - since > STALL_SECONDS:
                raise TimeoutError(f"nothing came for {STALL_SECONDS} seconds")
        self._outcome.result()

    def _run(self, fetch: Callable[[Path], None]) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                draft = Path(scratch, self._file.name)
                fetch(draft)
                if hashlib.sha256(draft.read_bytes()).hexdigest() != self._file.sha256:
                    raise ValueError(f"its SHA-256 is not {self._file.sha256}")
                draft.replace(self._folder / draft.name)
        except Exception as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(None)

    def _from_hub(self) -> Callable[[Path], None]:
        # Both are read as the client loads. Xet reports progress too seldom to tell a stall by.
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_XET"] = "1"
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        assert self._file.hub
        (repository, revision), download = self._file.hub, self

        class Counter(tqdm):  # type: ignore[misc]
            def __init__(self, **_: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: int = 1) -> None:
                download._received += n

        def fetch(draft: Path) -> None:
            hf_hub_download(
                repository,
                draft.name,
                revision=revision,
                local_dir=draft.parent,
                tqdm_class=Counter,
            )

        return fetch

    def _from_url(self, draft: Path) -> None:
        import httpx

        url, unpacker = self._file.url, bz2.BZ2Decompressor()
        with httpx.stream("GET", url, follow_redirects=True) as reply, draft.open("wb") as to:
            if not reply.is_success:
                raise ValueError(f"the server answered {reply.status_code}")
            for chunk in reply.iter_bytes():
                room = self._file.size - self._received
                data = unpacker.decompress(chunk, room + 1) if url.endswith(".bz2") else chunk
                self._received += to.write(data)
                if self._received > self._file.size:
                    raise ValueError("it is larger than the publisher's file")
