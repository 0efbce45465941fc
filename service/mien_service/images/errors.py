"""Why a file cannot be used as a photo."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from PIL import Image

from mien_service.errors import Unavailable
from mien_service.images.memory import MAX_PIXELS


class ImageError(ValueError):
    """The caller adds which upload it was."""

    def __init__(
        self, code: Literal["bad_image", "unsupported_image", "too_large"], detail: str
    ) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


@contextmanager
def reading(format_name: str, memory: int) -> Iterator[None]:
    """Turn whatever a decoder raises into a refusal. `memory` is the most that it needs."""
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        detail = f"The image is over the limit of {MAX_PIXELS // 10**6} megapixels."
        raise ImageError("too_large", detail) from error
    except Exception as error:  # Pillow's plugins share no exception type.
        # Most decoders report a failed allocation just as they report a damaged file.
        if isinstance(error, MemoryError) or not _can_allocate(memory):
            detail = "The service has too little free memory to read this photo."
            raise Unavailable("overloaded", detail) from error
        detail = f"The {format_name} file is truncated or damaged."
        raise ImageError("bad_image", detail) from error


def _can_allocate(size: int) -> bool:
    try:
        mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except OSError:
        return False
    return True
