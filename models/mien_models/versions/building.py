"""From a recipe to a hybrid version, with its networks' terms on its card."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mien_models.imaging.picture import Picture
from mien_models.networks.weights import LIVENESS, NETWORKS, YUNET, WeightFile
from mien_models.pipeline import Pipeline
from mien_models.versions.calibration_faces import CalibrationFace, shipped_faces
from mien_models.versions.dlib import with_dlib
from mien_models.versions.hybrid import (
    annotated,
    hash_note,
    with_embedder,
    with_yunet,
)
from mien_models.versions.liveness import with_liveness
from mien_models.versions.loading import load_shipped
from mien_models.versions.recipe import HybridRecipe

NO_LIVENESS = (
    f"Without {' and '.join(file.name for file in LIVENESS)}, it has no liveness check: "
    "a key that requires a live face gets no match, except by prompts."
)


def build_hybrid(
    recipe: HybridRecipe,
    photos: Iterable[tuple[str, Picture]] | None = None,
    faces: Sequence[CalibrationFace] | None = None,
) -> Pipeline:
    """The folder may lack the liveness graphs, and YuNet too if the embedder is the operator's."""
    published: tuple[WeightFile, ...]
    if isinstance(recipe.embedder, Path):
        published = (YUNET,) if YUNET.find(recipe.weights) else ()
    else:
        published = NETWORKS[recipe.embedder]
    files = {file: file.read(recipe.weights) for file in published}
    pipeline, faces = load_shipped(), faces or shipped_faces()
    for terms in dict.fromkeys((file.licence, file.credit) for file in files):
        pipeline = annotated(pipeline, terms[0], [terms[1]])
    pipeline = annotated(pipeline, notes=[hash_note(k.name, data) for k, data in files.items()])
    if all(file.find(recipe.weights) for file in LIVENESS):
        pipeline = with_liveness(pipeline, recipe.weights)
    else:
        pipeline = annotated(pipeline, notes=[NO_LIVENESS])
    if recipe.embedder == "dlib":
        return with_dlib(pipeline, files, faces)
    if YUNET in files:
        pipeline = with_yunet(pipeline, files[YUNET])
    else:
        pipeline = annotated(pipeline, notes=[f"Without {YUNET.name}, it finds fewer faces."])
    if isinstance(recipe.embedder, Path):
        graph = recipe.embedder.read_bytes()
        note = hash_note("embedder", graph)
        pipeline = annotated(pipeline, "the embedder under its publisher's terms", notes=[note])
    else:
        graph = files[published[0]]
    return with_embedder(pipeline, graph, faces, photos)
