"""Compiling inner loops with Numba."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_KERNELS: list[Any] = []


def kernel(function: Function) -> Function:
    """The loop is cached on disk, and runs without the GIL.

    Threads run side by side only within such calls, so a few long ones beat many short ones.
    """
    numba.config.CACHE_DIR = folder = _cache_folder()  # type: ignore[attr-defined]
    compiler = numba.njit(cache=bool(folder), nogil=True, fastmath=True, error_model="numpy")
    _KERNELS.append(compiled := compiler(function))
    return cast(Function, compiled)


def has_filled_cache() -> bool:
    """Whether this process compiled something that the next one will only have to load."""
    return bool(_cache_folder()) and any(each.stats.cache_misses for each in _KERNELS)


@cache
def _cache_folder() -> str:
    """It is named after all kernels' source: Numba misses a change to a callee in another file."""
    sources = (file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if b"\n@kernel" in text))
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for base in filter(None, (os.environ.get("NUMBA_CACHE_DIR"), f"{_PACKAGE}/__pycache__", user)):
        folder = Path(base, f"mien-kernels-{digest.hexdigest()[:16]}")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return str(folder)
    logging.getLogger("mien").warning(
        "Compiled code cannot be cached, so every start is slow. "
        "Set NUMBA_CACHE_DIR to a folder that can be written."
    )
    return ""
