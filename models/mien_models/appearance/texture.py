"""A face's texture: its colours on the mean shape, from the forehead to the chin.

A texture is (HEIGHT, WIDTH, channels) floats. It has twice the resolution of the shape-free face
that the grey model describes, and a margin around it.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mien_models.appearance import shape_free
from mien_models.appearance.shape_free import ShapeFree, outline_mask
from mien_models.appearance.warping import inverted
from mien_models.arrays import Array, Floats, Points
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.numerics.procrustes import Similarity
from mien_models.numerics.spline import mesh, spline_weights, warp

WIDTH, HEIGHT = 256, 280
STEP = 4
LEFT, TOP = 8, 24
"""Where the shape-free face begins."""
PLACED = Similarity(2, complex(LEFT + 0.5, TOP + 0.5)) @ shape_free.PLACED
"""From the face's frame to a texture's pixels."""
MESH = mesh((WIDTH, HEIGHT), STEP)
FRAME_MESH = PLACED.inverse()(MESH)
SMOOTHING = 5e-3

FOREHEAD = 0.19
"""How much is drawn above the brows, in widths of the face."""
SIDES = 0.475
"""How much is drawn each side of the middle. The rest is as often hair as it is face."""
VIEW_SIDE = 448


@dataclass(frozen=True)
class TextureMap:
    """It takes a texture from a photo, and lays one on a shape."""

    shape: ShapeModel

    def read(self, picture: Picture, face: Face) -> Floats:
        """The photo's pixels, hidden or not. It has one channel if the photo has."""
        placed = Similarity(PLACED.scale, complex(VIEW_SIDE, VIEW_SIDE) / 2)
        frame = self.shape.pose(face.landmarks) @ placed.inverse()
        view = picture.sample(frame, (VIEW_SIDE, VIEW_SIDE), colour=picture.pixels.ndim == 3)
        texture = warp(view, self.places(frame.inverse()(face.landmarks)), STEP)
        return np.atleast_3d(texture).astype(np.float32)

    def places(self, landmarks: Points) -> Points:
        """Where a face with these landmarks shows each point of `MESH`."""
        x, y = (self._spline @ each for each in landmarks.T.astype(np.float32, "C"))
        return np.column_stack([x, y]).reshape(MESH.shape).astype(float)

    def sources(self, landmarks: Points, side: int) -> Points:
        """(side, side, 2): the texture's point at each pixel of a face with these landmarks."""
        # A row for every pixel keeps an occluding edge smooth.
        own, places = (resized(m, MESH.shape[1], HEIGHT) for m in (MESH, self.places(landmarks)))
        return inverted(own, places, mesh((side, side), 1))

    def levels(self, texture: Floats) -> Floats:
        """(pixels, channels): the part that the grey model describes."""
        side = shape_free.SIDE
        part = texture[TOP : TOP + 2 * side, LEFT : LEFT + 2 * side]
        return resized(part, side, side)[self._free.inside]

    def from_levels(self, levels: Floats) -> Floats:
        """The texture of (pixels,) grey levels, with plain skin around them."""
        side, inside = shape_free.SIDE, self._free.inside
        flat = np.zeros((side, side), np.float32)
        flat[inside] = levels
        margins = (TOP // 2, (HEIGHT - TOP) // 2 - side), (LEFT // 2, (WIDTH - LEFT) // 2 - side)
        flat, known = np.pad(flat, margins), np.pad(inside, margins).astype(np.float32)
        # A closing takes the brows out, which would otherwise darken the forehead.
        skin = np.asarray(cv2.morphologyEx(flat, cv2.MORPH_CLOSE, np.ones((15, 1))), np.float32)
        beyond = local_mean(skin, known, 16)
        for radius in (8, 4, 2):
            beyond = local_mean(beyond + known * (skin - beyond), known + 0.3, radius)
        whole = beyond + known * ramp(np.asarray(cv2.blur(known, (5, 5))), 0.45, 1) * (
            flat - beyond
        )
        return resized(whole, WIDTH, HEIGHT, cv2.INTER_CUBIC)

    @cached_property
    def mask(self) -> Floats:
        """(HEIGHT, WIDTH, 1): 1 in the hull of the landmarks and a forehead, and 0 at the edges."""
        mean, angles = self.shape.mean, np.linspace(0, np.pi, 24)
        (right, temple), top = mean[mean[:, 0].argmax()], mean[:, 1].min() - FOREHEAD
        arc = right * np.cos(angles), temple + (top - temple) * np.sin(angles) ** 0.7
        border = np.vstack([mean, np.column_stack(arc)]).clip((-SIDES, -1), (SIDES, 1))
        mask = outline_mask(PLACED(border), HEIGHT)[:, :WIDTH, None] / np.float32(255)
        mask[:STEP] = mask[-STEP:] = 0
        return mask

    @cached_property
    def on_face(self) -> Floats:
        """The mask at each point of `MESH`."""
        return resized(self.mask, WIDTH // STEP, HEIGHT // STEP, cv2.INTER_AREA)[..., 0]

    @cached_property
    def _free(self) -> ShapeFree:
        return ShapeFree(self.shape)

    @cached_property
    def _spline(self) -> Floats:
        weights = spline_weights(self.shape.mean, FRAME_MESH.reshape(-1, 2), SMOOTHING)
        return weights.astype(np.float32)


def evenly_lit(texture: Floats, mask: Floats) -> Floats:
    """Both halves under the mean of their light."""
    light = local_mean(texture.mean(axis=2), mask[..., 0], 12) + 1
    return np.asarray(texture * ((light + light[:, ::-1]) / (2 * light))[..., None])


def local_mean(plane: Floats, weights: Floats, radius: int) -> Floats:
    """The weighted mean around each pixel. Far from any weight, it is that of the whole."""

    def blurred(values: Floats) -> Floats:
        size = (2 * radius + 1,) * 2
        return np.asarray(cv2.blur(cv2.blur(values, size), size))

    whole = float(np.average(plane, weights=weights))
    return np.asarray((blurred(plane * weights) + 1e-3 * whole) / (blurred(weights) + 1e-3))


def resized(planes: Array, width: int, height: int, method: int = cv2.INTER_LINEAR) -> Floats:
    """(height, width, channels), even with one channel."""
    return np.atleast_3d(np.asarray(cv2.resize(planes, (width, height), interpolation=method)))


def ramp(values: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, and 1 from `high`."""
    return np.clip((values - low) / (high - low), 0, 1)
