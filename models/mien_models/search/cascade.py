"""Fitting the shape by stages of regression, each looking closer than the last."""

from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Floats, Points
from mien_models.numerics.gradients import histograms
from mien_models.numerics.linear import LinearMap
from mien_models.numerics.procrustes import Pose
from mien_models.picture import Picture
from mien_models.shape_model import ShapeModel, upright_view

GRID = 4
SPACING = 4


def look(model: ShapeModel, picture: Picture, shape: Points, width: int) -> tuple[Floats, Pose]:
    """What lies around each anchor when the face is shown `width` wide, and the face's pose."""
    pose = model.pose(shape)
    side = 2 * int(0.66 * width + GRID * SPACING / 2)
    view, placed = upright_view(picture, pose, width, side)
    anchors = (placed @ pose.inverse())(shape[model.anchors])
    return histograms(view, anchors, GRID, SPACING), pose


def gated(sights: Floats, visible: Floats) -> Floats:
    """Sights with the hidden anchors blanked, as one vector that also says which those are."""
    kept = sights * visible[:, None]
    kept[:, -1] = visible
    return kept.ravel()


@dataclass(frozen=True)
class Stage:
    width: int
    visibility: LinearMap
    """From the sights to how visible each anchor is."""
    step: LinearMap
    """From the visible sights to weights for `moves`."""
    moves: Floats
    """(k, 2n): the main ways in which a fit is still wrong at this stage, in the face's frame."""

    def visible(self, sights: Floats) -> Floats:
        return ramp(self.visibility(sights.ravel()))

    def moved(self, shape: Points, pose: Pose, sights: Floats) -> Points:
        move = self.step(gated(sights, self.visible(sights))) @ self.moves
        return shape + Pose(pose.turn, 0)(move.reshape(-1, 2))

    def __call__(self, model: ShapeModel, picture: Picture, shape: Points) -> Points:
        sights, pose = look(model, picture, shape, self.width)
        return self.moved(shape, pose, sights)


def ramp(estimate: Floats) -> Floats:
    """A regressed visibility, pushed towards 0 or 1."""
    return np.clip((estimate - 0.3) * 2.2, 0, 1)
