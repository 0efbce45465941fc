"""Keeping a long-lived process small and its pauses short."""

import ctypes
import gc

_LIBC = ctypes.CDLL(None)


def settle_in() -> None:
    """Call it once a start is over."""
    gc.collect()
    gc.freeze()  # Or each full collection would stall a request to walk the libraries' objects.
    give_back()


def give_back() -> None:
    """glibc would keep the memory that a model's matrices or a large photo passed through."""
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)
