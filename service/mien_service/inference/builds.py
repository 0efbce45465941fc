"""Making model versions. These run in a process of their own: see `workers.subprocess_tasks`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mien_models.arrays import Arrays
from mien_models.bundle.archive import read_shipped
from mien_models.bundle.components import pack
from mien_models.bundle.kinds import Kind
from mien_models.versions.building import build_hybrid
from mien_models.versions.liveness import with_liveness
from mien_models.versions.loading import load_pipeline, load_shipped
from mien_models.versions.recipe import HybridRecipe
from mien_models.versions.upgrading import upgraded


def upgrade(arrays: Arrays) -> Arrays:
    """The model at this release's revision, once it has been seen to read a face."""
    pipeline = upgraded(arrays)
    pipeline.warm_up()
    return pack(pipeline)


def hybrid(recipe: HybridRecipe) -> Arrays:
    with ThreadPoolExecutor() as pool:
        pool.submit(load_shipped().warm_up)  # Meanwhile, compile what the worker will need.
        return pack(build_hybrid(recipe))


def add_liveness(wanted: tuple[Kind, Path]) -> Arrays:
    """A shipped model, with the liveness networks in the folder."""
    kind, folder = wanted
    return pack(with_liveness(load_pipeline(read_shipped(kind)), folder))
