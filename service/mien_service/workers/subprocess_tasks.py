"""Work on model files that gets a short-lived process of its own.

The HTTP process must not load the models' libraries, and compiled loops can crash on arrays of
the wrong shape. The child's output is the result, and its last line of errors is the cause.
"""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mien_models.arrays import Arrays
from mien_models.bundle.archive import SHIPPED, read_arrays, write_arrays
from mien_models.errors import ModelError
from mien_service.workers.process import START_PATIENCE, python_module


def build_hybrid(weights: Path) -> Arrays:
    with ThreadPoolExecutor() as pool:
        pool.submit(_send, "try", SHIPPED, "")  # Meanwhile, compile what the worker will need.
        return read_arrays(io.BytesIO(_send("build", weights, f"The weights in {weights}")))


def read_tried_model(file: Path) -> Arrays:
    """The file's arrays, once they have been seen to read a face."""
    arrays = read_arrays(file)
    _send("try", file, str(file))
    return arrays


def _send(errand: str, path: Path, subject: str) -> bytes:
    command = python_module("subprocess_tasks", errand, str(path))
    try:
        return subprocess.run(
            command, capture_output=True, check=True, timeout=START_PATIENCE
        ).stdout
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = error.stderr or b"It crashed or hung the code that reads faces."
        cause = said.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelError(f"{subject} cannot be used. {cause}") from None


def _run(errand: str, path: Path) -> None:
    if errand == "build":
        from mien_models.versions.hybrid import with_dlib

        file = io.BytesIO()
        write_arrays(file, with_dlib(path))
        sys.stdout.buffer.write(file.getvalue())
    else:
        from mien_models.pipeline import Pipeline

        Pipeline.from_arrays(read_arrays(path)).warm_up()


if __name__ == "__main__":
    try:
        _run(sys.argv[1], Path(sys.argv[2]))
    except ModelError as refusal:
        sys.exit(str(refusal))
