"""Hybrid versions on the published networks, each built once in a test run."""

import io
from functools import cache

from mien_models.bundle.archive import read_arrays, write_arrays
from mien_models.bundle.components import pack
from mien_models.versions.building import build_hybrid
from mien_models.versions.loading import load_pipeline
from mien_models.versions.recipe import HybridRecipe
from tests.support.networks import TEST_EMBEDDER, dlib_weights, onnx_weights


def stored(pipeline):
    file = io.BytesIO()
    write_arrays(file, pack(pipeline))
    return load_pipeline(read_arrays(file))


@cache
def built(network):
    if network == "dlib":
        return stored(build_hybrid(HybridRecipe(dlib_weights(), "dlib")))
    return stored(build_hybrid(HybridRecipe(onnx_weights(), onnx_weights() / TEST_EMBEDDER)))
