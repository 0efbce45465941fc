"""Keeping a long-lived process small and its pauses short."""

import ctypes
import gc

_LIBC = ctypes.CDLL(None)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_freed_memory(size: int) -> None:
    """glibc maps fresh pages for each large block, which takes longer than filling them."""
    if set_option := getattr(_LIBC, "mallopt", None):
        set_option(_M_MMAP_THRESHOLD, size)
        set_option(_M_TRIM_THRESHOLD, 2 * size)


def settle_in() -> None:
    """Call it once a start is over."""
    gc.collect()
    gc.freeze()  # Or each full collection would stall a request to walk the libraries' objects.
    give_back()


def give_back() -> None:
    """glibc would keep the memory that a model's matrices or a large photo passed through."""
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)
