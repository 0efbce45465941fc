"""Making model versions. These run in a process of their own: see `workers.subprocess_tasks`."""

from pathlib import Path

from mien_models.arrays import Arrays
from mien_models.bundle.components import pack
from mien_models.versions.hybrid import with_dlib
from mien_models.versions.upgrading import upgraded


def upgrade(arrays: Arrays) -> Arrays:
    """The model at this release's revision, once it has been seen to read a face."""
    pipeline = upgraded(arrays)
    pipeline.warm_up()
    return pack(pipeline)


def build_hybrid(weights: Path) -> Arrays:
    return with_dlib(weights)
