"""From a model's arrays to its pipeline."""

from collections.abc import Mapping
from importlib import import_module

from mien_models.arrays import Array
from mien_models.bundle.archive import read_shipped
from mien_models.bundle.card import REVISION, Card
from mien_models.bundle.components import unpack
from mien_models.errors import ModelError
from mien_models.pipeline import Pipeline

REGISTERED = (
    "detection.spring.detector",
    "detection.fallback",
    "landmarks.active_shape",
    "detection.yunet",
    "landmarks.cascade_fitter",
    "checks.quality_check",
    "cues.shape",
    "cues.grey",
    "cues.profiles",
    "cues.paper",
    "matching.hybrid",
    "matching.mahalanobis",
)
"""The modules whose components a model file may name as a stage or a cue."""

for _module in REGISTERED:
    import_module(f"mien_models.{_module}")


def load_pipeline(arrays: Mapping[str, Array]) -> Pipeline:
    revision = Card.from_arrays(arrays).revision
    if revision != REVISION:
        raise ModelError(f"The model is of revision {revision}; this release runs {REVISION}.")
    return unpack(Pipeline, arrays)


def load_shipped(kind: str = "flexible") -> Pipeline:
    return load_pipeline(read_shipped(kind))
