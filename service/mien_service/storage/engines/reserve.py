"""Disk space that is set aside, so that access can be withdrawn on a full disk."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

SIZE = 8 * 2**20


class Reserve:
    """A file of zeros. Use it only under the write lock."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self.released = False

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._file.parent).free

    def needed(self) -> bool:
        return self.free_bytes() < SIZE

    def release(self) -> None:
        self.released = True
        with suppress(FileNotFoundError):
            os.truncate(self._file, 0)

    def fill(self) -> None:
        """As far as the disk allows."""
        self.released = False
        with suppress(OSError):
            handle = os.open(self._file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                os.write(handle, bytes(max(0, SIZE - os.fstat(handle).st_size)))
            finally:
                os.close(handle)
