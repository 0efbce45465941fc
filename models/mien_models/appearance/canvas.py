"""The square picture that a face is drawn on."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mien_models.appearance.texture import TextureMap
from mien_models.arrays import Floats, Pixels, Points, to_pixels
from mien_models.numerics.procrustes import Similarity

SIDE = 256
MARGIN = 4
PLACED = Similarity(170, complex(127.5, 119))
"""From the face's frame to the canvas, for a face that fits there."""
PAPER = 238
FREE_TURN, MAX_TURN = 0.8, 1.15
"""Tangents of yaw. A linear model stretches a face that it turns far, so a turn past the first
is drawn smaller, and never reaches the second."""


@dataclass(frozen=True)
class Canvas:
    map: TextureMap

    def place(self, shape: Points, frontal: bool = False) -> Points:
        """A shape of the face's frame in the canvas's pixels, moved and shrunk if it must be."""
        symmetric = (shape + self.map.shape.scheme.mirrored(shape)) / 2
        landmarks = PLACED(symmetric + (shape - symmetric) * (0 if frontal else self._share(shape)))
        face = self.map.places(landmarks)[cv2.dilate(self.map.on_face, np.ones((3, 3))) > 0]
        points = np.vstack([face, landmarks])
        low, high = points.min(axis=0), points.max(axis=0)
        middle, room = (low + high) / 2, SIDE - 1 - 2 * MARGIN
        scale = min(1, room / (high - low).max())
        half = scale * (high - low) / 2
        centre = middle.clip(MARGIN + half, SIDE - 1 - MARGIN - half)
        return np.asarray(centre + scale * (landmarks - middle))

    def paint(self, texture: Floats, landmarks: Points) -> Pixels:
        u, v = cv2.split(self.map.sources(landmarks, SIDE).astype(np.float32))
        face, alpha = (
            cv2.remap(layer, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for layer in (texture, self.map.mask)
        )
        alpha = cv2.GaussianBlur(alpha, (3, 3), 0)
        return to_pixels(PAPER + (alpha[..., None] if face.ndim == 3 else alpha) * (face - PAPER))

    def _share(self, shape: Points) -> float:
        """How much of a shape's turn is drawn."""
        turn, spare = abs(math.tan(self.map.shape.turn(shape)[0])), MAX_TURN - FREE_TURN
        if turn <= FREE_TURN:
            return 1
        return (FREE_TURN + spare * math.tanh((turn - FREE_TURN) / spare)) / turn
