"""MiniFASNet (Minivision, 2020): whether a face and its surroundings are real or a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from mien_models.arrays import Array, Pixels, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.networks.runtime import Network

SIDE = 80


@component("minifasnet", "network context")
@dataclass(frozen=True)
class MiniFasNet:
    network: Network
    context: float
    """The side of its view, in face widths."""

    def view(self, picture: Picture, centre: Points, face_width: float, smooth: bool) -> Pixels:
        """The square round a face, shrunk and shifted to stay inside the picture.

        The network was trained on views that were reduced without smoothing.
        """
        side = max(1, min(round(self.context * face_width), picture.width, picture.height))
        last = picture.width - side, picture.height - side
        left, top = np.clip(centre - side / 2, 0, last).astype(int)
        square = picture.pixels[top : top + side, left : left + side]
        if smooth:
            square = cv2.GaussianBlur(square, (0, 0), side / SIDE / 4)
        view = cv2.resize(square, (SIDE, SIDE))
        return np.dstack([view] * 3) if view.ndim == 2 else view

    def __call__(self, view: Array) -> float:
        """The log-odds that the face is live. The other two classes are kinds of spoof."""
        one, live, other = self.network(view.transpose(2, 0, 1)[::-1].astype(np.float32, "C"))
        return float(live - np.logaddexp(one, other))
