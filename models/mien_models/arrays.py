"""The array types of the package, and the decorator that compiles its inner loops."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Pixels: TypeAlias = NDArray[Any]
"""uint8: (height, width) grey or (height, width, 3) RGB."""
Points: TypeAlias = NDArray[np.floating[Any]]
"""(..., 2) as x, y, with pixel centres at whole numbers."""


def to_pixels(values: Array) -> Pixels:
    """Rounded, and clipped to a byte."""
    return np.asarray(np.clip(values + 0.5, 0, 255), np.uint8)


Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a loop with Numba. It is cached on disk and runs without the GIL.

    Threads run side by side only within such calls, so a few long ones beat many short ones.
    """
    import numba  # Here, so that the HTTP process never loads LLVM.

    # Numba would go on using its cache after a change to a kernel in another file that this calls.
    for name in function.__code__.co_names:
        callee: Any = function.__globals__.get(name)
        if hasattr(callee, "py_func"):
            source = Path(callee.__code__.co_filename).read_bytes()
            function.__qualname__ += f"-{zlib.crc32(callee.__qualname__.encode() + source):x}"
    compiler = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
    return cast(Function, compiler(function))
