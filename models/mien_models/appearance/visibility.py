"""How well a photo shows each part of a texture, and what the other half can stand in for."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mien_models.appearance.texture import (
    FRAME_MESH,
    HEIGHT,
    STEP,
    WIDTH,
    TextureMap,
    ramp,
    resized,
)
from mien_models.appearance.texture import PLACED as TEXTURE
from mien_models.appearance.warping import unfolded
from mien_models.arrays import Floats
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import nearness

COVER_REACH = 25
"""Mesh points across the square around a hidden landmark in which its cover is looked for."""


@dataclass(frozen=True)
class Visibility:
    map: TextureMap

    def __call__(self, picture: Picture, face: Face, texture: Floats) -> Floats:
        """(HEIGHT, WIDTH, 1): 0 where the face is turned away, covered or out of the picture."""
        places = self.map.places(face.landmarks)
        framed = ((places >= 0) & (places <= (picture.width, picture.height))).all(axis=2)
        seen = (self._facing(face) * self._uncovered(face, texture) * framed).astype(np.float32)
        return resized(cv2.GaussianBlur(seen, (0, 0), 1), WIDTH, HEIGHT)

    def _facing(self, face: Face) -> Floats:
        """0 where the mesh is hidden, or is much narrower than in the other half."""
        upright = (TEXTURE @ self.map.shape.pose(face.landmarks).inverse())(face.landmarks)
        stretch = np.gradient(unfolded(self.map.places(upright)[..., 0]), axis=1) / STEP
        wide = ramp(stretch / np.maximum(stretch[:, ::-1], 0.5), 0.35, 0.75)
        return np.asarray(cv2.erode(wide, np.ones((1, 3))))

    def _uncovered(self, face: Face, texture: Floats) -> Floats:
        """0 at hidden landmarks, and around them where the colour is the cover's, not skin's."""
        clear = ramp(self._nearness @ face.visible.astype(np.float32), 0.55, 0.9)
        cover = (clear == 0) * self.map.on_face
        if not cover.any():
            return clear
        colours = np.atleast_3d(cv2.blur(cv2.resize(texture, clear.shape[::-1]), (3, 3)))
        from_cover, from_skin = (
            np.linalg.norm(colours - np.average(colours, (0, 1), weights + 1e-6), axis=2)
            for weights in (cover, clear * self.map.on_face)
        )
        near = cv2.dilate(cover, np.ones((COVER_REACH, COVER_REACH)))
        alike = near * ramp(from_skin / (from_skin + from_cover + 10), 0.4, 0.55)
        return np.asarray(cv2.erode(clear * (1 - alike), np.ones((3, 3))))

    @cached_property
    def _nearness(self) -> Floats:
        weights = nearness(FRAME_MESH.reshape(-1, 2), self.map.shape.mean, 0.06)
        return weights.reshape(*FRAME_MESH.shape[:2], -1).astype(np.float32)


def mirror_filled(texture: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """The texture with hidden pixels taken from the other half, and how well each is then known."""
    borrowed = (1 - seen) * seen[:, ::-1]
    known = seen + borrowed
    return texture + borrowed / (known + 1e-6) * (texture[:, ::-1] - texture), known
