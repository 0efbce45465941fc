"""Work on whole models, each time in a short-lived process.

The HTTP process must not load the models' libraries, and compiled loops can crash on arrays of
the wrong shape.
"""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

from mien_models.arrays import Arrays
from mien_models.bundle.kinds import Kind
from mien_models.errors import ModelError
from mien_models.versions.recipe import HybridRecipe
from mien_service.workers.process import START_TIMEOUT, python_module


def upgrade(arrays: Arrays, name: str) -> Arrays:
    return _run("upgrade", arrays, about=name)


def build_hybrid(recipe: HybridRecipe) -> Arrays:
    return _run("hybrid", recipe, about="The networks")


def add_liveness(kind: Kind, folder: Path) -> Arrays:
    return _run("add_liveness", (kind, folder), about="The liveness networks")


def _run(function: str, argument: Any, about: str) -> Arrays:
    """The child's output is the result, and its last line of errors is the cause of a failure."""
    command = python_module("subprocess_tasks", function)
    try:
        done = subprocess.run(
            command,
            input=pickle.dumps(argument),
            capture_output=True,
            check=True,
            timeout=START_TIMEOUT,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = error.stderr or b"It crashed or hung the code that reads faces."
        cause = said.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelError(f"{about} cannot be used. {cause}") from None
    arrays: Arrays = pickle.loads(done.stdout)
    return arrays


if __name__ == "__main__":
    from mien_service.inference import builds

    try:
        pickle.dump(getattr(builds, sys.argv[1])(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    except ModelError as refusal:
        sys.exit(str(refusal))
