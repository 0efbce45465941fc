"""A small file system that can really be filled, and a look at the bytes in a folder."""

import errno
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder
        self._filler = folder / "filler"

    def fill(self, leaving=0):
        with self._filler.open("ab", buffering=0) as filler:
            with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
                while True:
                    filler.write(bytes(2**20))
            filler.truncate(filler.tell() - leaving)

    def make_room(self):
        self._filler.unlink(missing_ok=True)


@contextmanager
def small_disk(folder, megabytes):
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def bytes_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
