"""A model of an earlier release, made into one of the same kind that this release runs."""

from collections.abc import Mapping
from dataclasses import replace

from mien_models.arrays import Array
from mien_models.bundle.card import REVISION, Card
from mien_models.bundle.components import MANIFEST, unpack
from mien_models.errors import ModelError
from mien_models.pipeline import Pipeline
from mien_models.versions import loading  # noqa: F401  It registers the components.
from mien_models.versions.revision_2 import read_revision_2
from mien_models.versions.revision_3 import read_revision_3


def upgraded(arrays: Mapping[str, Array]) -> Pipeline:
    """It needs nothing but the arrays: a hybrid keeps its networks, and a user's model its own."""
    try:
        if MANIFEST not in arrays:
            pipeline = read_revision_2(arrays)
        elif (revision := Card.from_arrays(arrays).revision) > REVISION:
            raise ModelError("The model is from a newer release of Mien. Upgrade Mien to use it.")
        else:
            pipeline = read_revision_3(arrays) if revision < REVISION else unpack(Pipeline, arrays)
    except KeyError as error:
        raise ModelError(f"The model lacks the array {error}.") from error
    return replace(pipeline, card=replace(pipeline.card, revision=REVISION))
