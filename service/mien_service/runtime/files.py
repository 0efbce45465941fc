"""Writing a private file that appears whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def written_whole(file: Path) -> Iterator[BinaryIO]:
    """The draft has no name until it is whole, so not even a kill leaves a part of it behind.

    Only Linux's local file systems can do that. Elsewhere the draft is a hidden file, which the
    next call removes if a kill has left it.
    """
    prefix = f".{file.name}.partial-"
    for stale in file.parent.iterdir():
        if stale.name.startswith(prefix):
            stale.unlink(missing_ok=True)
    draft = file.with_name(f"{prefix}{uuid.uuid4().hex[:8]}")
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        unnamed = _unnamed_file(file.parent)
        handle = unnamed or os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(handle, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(handle)
            if unnamed:  # Python follows the symbolic link only if it is given a folder's handle.
                os.link(f"/proc/self/fd/{handle}", draft.name, dst_dir_fd=folder)
        draft.replace(file)
        os.fsync(folder)
    finally:
        draft.unlink(missing_ok=True)
        os.close(folder)


def _unnamed_file(folder: Path) -> int | None:
    try:
        return os.open(folder, os.O_WRONLY | os.O_TMPFILE, 0o600)
    except (AttributeError, OSError):
        return None
