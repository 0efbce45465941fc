"""Keeping a long-lived process small and its pauses short."""

import ctypes
import gc
import mmap
import sys
from pathlib import Path

_LIBC = ctypes.CDLL(None)
_MADV_COLD = 20


def settle_in() -> None:
    """Call it once a start is over."""
    gc.collect()
    gc.freeze()  # Or each full collection would stall a request to walk the libraries' objects.
    give_back()
    if sys.platform == "linux":
        for start, end in _compiler_pages():
            for advice in (_MADV_COLD, mmap.MADV_DONTNEED):
                _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), advice)


def give_back() -> None:
    """glibc would keep the memory that a model's matrices or a large photo passed through."""
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)


def _compiler_pages() -> list[tuple[int, int]]:
    """LLVM's code: 50 MB that only a start runs, and that the kernel can read again from disk."""
    regions = (line.split() for line in Path("/proc/self/maps").read_bytes().splitlines())
    spans = (r[0].split(b"-") for r in regions if r[1] == b"r-xp" and b"llvmlite" in r[-1])
    return [(int(start, 16), int(end, 16)) for start, end in spans]
