"""Fitting the shape by stages of regression, each looking closer than the last."""

from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Floats, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.shape_model import ShapeModel, upright_view
from mien_models.numerics.compiling import kernel
from mien_models.numerics.gradients import histograms
from mien_models.numerics.linear import LinearMap, MapArrays, apply, blend
from mien_models.numerics.procrustes import Similarity

MARGIN = 8
"""Pixels that a histogram reaches beyond its point."""


def hog_features(
    model: ShapeModel, picture: Picture, shape: Points, width: int
) -> tuple[Floats, Similarity]:
    """Gradient histograms at the anchors with the face shown `width` wide, and its pose."""
    pose = model.pose(shape)
    side = 2 * int(0.66 * width + MARGIN)
    view, placed = upright_view(picture, pose, width, side)
    anchors = (placed @ pose.inverse())(shape[model.anchors])
    return histograms(view, anchors), pose


@component("regression-stage", "width visibility step moves")
@dataclass(frozen=True)
class Stage:
    width: int
    visibility: LinearMap
    """From the features to how visible each anchor is."""
    step: LinearMap
    """From the visible features to weights for `moves`."""
    moves: Floats
    """(k, 2n): the main ways in which a fit is still wrong at this stage, in the face's frame."""

    def __call__(self, model: ShapeModel, picture: Picture, shape: Points) -> Points:
        features, pose = hog_features(model, picture, shape, self.width)
        maps = self.visibility.arrays, self.step.arrays
        return _moved(shape, pose.turn, features, *maps, self.moves)


def refine(model: ShapeModel, stages: tuple[Stage, ...], picture: Picture, shape: Points) -> Points:
    for stage in stages:
        shape = stage(model, picture, shape)
    return shape


@kernel
def gated(features: Floats, visibility: MapArrays) -> Floats:
    """The features with hidden anchors blanked, as one vector that also says which those are."""
    estimates, kept = apply(visibility, features.ravel()), np.empty_like(features)
    for anchor in range(len(features)):
        visible = np.float32(min(max((estimates[anchor] - 0.3) * 2.2, 0), 1))
        for i in range(features.shape[1]):
            kept[anchor, i] = features[anchor, i] * visible
        kept[anchor, -1] = visible
    return kept.ravel()


@kernel
def _moved(
    shape: Points,
    turn: complex,
    features: Floats,
    visibility: MapArrays,
    step: MapArrays,
    moves: Floats,
) -> Points:
    move = blend(apply(step, gated(features, visibility)), moves)
    moved = np.empty(shape.shape)
    for point in range(len(shape)):
        turned = turn * complex(move[2 * point], move[2 * point + 1])
        moved[point, 0] = shape[point, 0] + turned.real
        moved[point, 1] = shape[point, 1] + turned.imag
    return moved
