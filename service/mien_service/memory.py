"""Keeping a long-lived process small and its pauses short."""

import ctypes
import gc


def settle_in() -> None:
    """Call it once a start is over."""
    gc.collect()
    gc.freeze()  # Or each full collection would stall a request to walk the libraries' objects.
    # glibc would keep the memory in which a model's matrices were copied about.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
