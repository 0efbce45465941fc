"""A face coded as 83 numbers, and redrawn from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import cv2
import numpy as np

from mien_models.appearance import shape_free
from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.shape_free import ShapeFree, outline_mask
from mien_models.arrays import Floats, Pixels, Points, to_pixels
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import ShapeModel, upright_view
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel
from mien_models.numerics.procrustes import Similarity
from mien_models.numerics.spline import mesh, spline_weights, warp

SHAPE_PARAMETERS = 16
GREY_PARAMETERS = 67
WILD = 100
"""In standard deviations: beyond this a parameter is a mistake, not a face."""

SIDE = 256
PLACED = Similarity(180, complex(127.5, 112))
MEAN_GREY = 150
PAPER = 238

Mode: TypeAlias = Literal["coded", "shape_free", "standardised"]


@dataclass(frozen=True)
class Code:
    shape: Floats
    grey: Floats


@component("grey-model", "pca shape_discriminant grey_discriminant front")
@dataclass(frozen=True)
class GreyModel:
    """The paper's normalised shape-free model, and the discriminants of both halves of a code."""

    flexible: FlexibleModel
    shape_discriminant: Discriminant
    grey_discriminant: Discriminant
    front: Floats
    """The shape parameters of the mean face seen from the front. The model's own mean, which
    has turned faces in it, is narrower."""

    def standard_shape(self, b: Floats) -> Floats:
        return self.front + self.shape_discriminant.suppress(b - self.front)


def grey_levels(free: ShapeFree, aligned: AlignedFace) -> Floats:
    """The shape-free face's pixels, over their mean."""
    levels = free(*aligned.upright)[free.inside].astype(np.float32)
    return np.asarray(levels / (levels.mean() + 1e-3))


@component("coder", "shape_model grey_model")
@dataclass(frozen=True)
class Coder:
    shape: ShapeModel
    grey: GreyModel

    @property
    def deviations(self) -> Code:
        return Code(
            self.shape.flexible.deviations[:SHAPE_PARAMETERS], self.grey.flexible.deviations
        )

    def encode(self, picture: Picture, face: Face) -> tuple[Code, float]:
        """The code, and the root mean square of the grey that it loses, over the mean grey."""
        levels = grey_levels(self._free, AlignedFace(self.shape, picture, face))
        b = self.shape.project(face.landmarks)[:SHAPE_PARAMETERS]
        residual = self.grey.flexible.residual(levels) / np.sqrt(len(levels))
        return Code(b, self.grey.flexible.project(levels)), float(residual)

    def draw(self, code: Code, mode: Mode = "coded") -> Pixels:
        b, grey = self._checked(code)
        if mode == "standardised":
            b, grey = self.grey.standard_shape(b), self.grey.grey_discriminant.suppress(grey)
        flat = np.zeros(self._free.inside.shape, np.float32)
        flat[self._free.inside] = self.grey.flexible.instance(grey) * MEAN_GREY
        # The spline may reach just past the face, so its edge is smeared outwards.
        flat = np.where(self._free.inside, flat, _local_mean(flat, self._free.inside, 2))
        outline = self.outline(self.grey.front if mode == "shape_free" else b)
        return self._redraw(flat, shape_free.PLACED(self.shape.mean), outline)

    def mean_face(self) -> Pixels:
        return self.draw(Code(self.deviations.shape * 0, self.deviations.grey * 0))

    def standardise(self, picture: Picture, face: Face) -> Pixels:
        """The photo's own pixels, on its shape without pose or expression, evenly lit."""
        pose = self.shape.pose(face.landmarks)
        view, placed = upright_view(picture, pose, PLACED.scale, 320)
        code, _ = self.encode(picture, face)
        outline = self.outline(self.grey.standard_shape(code.shape))
        warped = self._redraw(view, (placed @ pose.inverse())(face.landmarks), outline)
        inside = outline_mask(outline, SIDE) == 255
        even = self.draw(code, "standardised")
        gain = _local_mean(even, inside, 14) / (_local_mean(warped, inside, 14) + 1e-3)
        return _framed(warped * np.where(inside, gain, 1), outline)

    def outline(self, b: Floats) -> Points:
        """The landmarks of shape parameters, in a drawing's pixels."""
        return PLACED(self.shape.instance(np.pad(b, (0, len(self.shape.flexible.modes) - len(b)))))

    def _redraw(self, pixels: Pixels, landmarks: Points, outline: Points) -> Pixels:
        anchors, grid = self.shape.anchors, PLACED.inverse()(mesh((SIDE, SIDE), 8))
        knots = PLACED.inverse()(outline[anchors])
        spline = spline_weights(knots, grid.reshape(-1, 2), shape_free.SMOOTHING)
        return _framed(warp(pixels, (spline @ landmarks[anchors]).reshape(grid.shape), 8), outline)

    def _checked(self, code: Code) -> tuple[Floats, Floats]:
        shape, grey, usual = np.asarray(code.shape), np.asarray(code.grey), self.deviations
        for name, values, deviations in (("shape", shape, usual.shape), ("grey", grey, usual.grey)):
            if values.shape != deviations.shape:
                raise ValueError(
                    f"`{name}` must hold {len(deviations)} numbers, not {len(values)}."
                )
            if not (np.abs(values) <= WILD * deviations).all():
                raise ValueError(f"`{name}` has a value beyond {WILD} standard deviations.")
        return shape.astype(np.float32), grey.astype(np.float32)

    @cached_property
    def _free(self) -> ShapeFree:
        return ShapeFree(self.shape)


def _local_mean(values: Floats, where: Floats, radius: int) -> Floats:
    def blurred(plane: Floats) -> Floats:
        size = (2 * radius + 1,) * 2
        return np.asarray(cv2.blur(cv2.blur(plane.astype(np.float32), size), size))

    return blurred(values * where) / (blurred(where) + 1e-6)


def _framed(values: Floats, outline: Points) -> Pixels:
    alpha = outline_mask(outline, SIDE) / np.float32(255)
    return to_pixels(PAPER + alpha * (values - np.float32(PAPER)))
