"""One life of a worker process, and the pipes to it."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from mien_service.inference.jobs import Assignment
from mien_service.workers.channel import Channel

START_TIMEOUT = 900
"""Seconds for a start, which may have to compile the model and read millions of subjects."""

# The worker's threads are its only parallelism. They share one heap, which can then be given back,
# and which is large enough that the scan of a 1080p frame needs no fresh pages.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "NUMPY_MADVISE_HUGEPAGE": "0",
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(48 * 2**20),
}


def python_module(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"mien_service.workers.{name}", *arguments]


class Process:
    """A fresh interpreter, never a fork. It leaves when `control` closes, so with its parent."""

    def __init__(self, assignment: Assignment, threads: int) -> None:
        control, its_control = Pipe()
        ours, theirs = zip(*(socket.socketpair() for _ in range(2 * threads)), strict=True)
        handles = [end.fileno() for end in (its_control, *theirs)]
        self._child = subprocess.Popen(
            python_module("child", assignment.version.name, *map(str, handles)),
            stdin=subprocess.DEVNULL,
            pass_fds=handles,
            env=os.environ | _ENVIRONMENT,
        )
        for end in (its_control, *theirs):
            end.close()
        self.pid = self._child.pid
        self.control: Connection[Any, Any] = control
        channels = list(map(Channel, ours))
        self.idle = {True: channels[:threads], False: channels[threads:]}
        """The free channels for interactive jobs, and for the others."""
        with suppress(OSError):  # A child that is dead already is noticed at the first read.
            self.control.send(assignment)

    def kill(self) -> int:
        """A worker holds nothing that is not in the database, so it needs no gentler end."""
        self._child.kill()
        return self._child.wait()
