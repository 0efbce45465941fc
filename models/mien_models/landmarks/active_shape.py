"""The paper's multi-resolution Active Shape Model search."""

from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.profiles import ProfileModel, sample_profiles
from mien_models.landmarks.shape_model import VIEW_SIDE, VIEW_WIDTH, ShapeModel, upright_view
from mien_models.numerics.procrustes import Similarity

LEVELS = ((0.04, 6), (0.02, 16), (0.01, 28))
"""Coarse to fine: the profiles' step in face widths, and how many shape modes may move."""
REACH = 2
ROUNDS = 6


@component("active-shape-model", "levels")
@dataclass(frozen=True)
class ActiveShape:
    levels: tuple[ProfileModel, ...]

    def search(self, model: ShapeModel, picture: Picture, pose: Similarity) -> Points:
        """Move each point to its best profile, pull the shape back into the model, and repeat."""
        view, placed = upright_view(picture, pose, VIEW_WIDTH, VIEW_SIDE)
        shape = placed(model.mean)
        for profiles, (_, modes) in zip(self.levels, LEVELS, strict=True):
            for _ in range(ROUNDS):
                step = profiles.step * model.pose(shape).scale
                found = sample_profiles(view, shape, model.scheme, step, REACH)
                moves = profiles.misfit(found.swapaxes(0, 1)).argmin(axis=0) - REACH
                wanted = shape + model.scheme.normals(shape) * moves[:, None] * step
                b = model.flexible.constrain(model.project(wanted))
                b[modes:] = 0
                shape = model.pose(wanted)(model.instance(b))
                if np.mean(moves == 0) > 0.9:
                    break
        return (pose @ placed.inverse())(shape)
