"""dlib's convolutional face detector (King, 2015), run over a picture at one size after another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mien_models.arrays import Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.networks.dlib.layers import WINDOW
from mien_models.networks.runtime import Network
from mien_models.numerics.procrustes import Similarity

SIZE_STEP = 1.3
LONGEST_VIEW = 1280
"""Bounds the time and memory of a search without a hint, and so the smallest face it finds."""

_STRIDE, _FIRST_CENTRE = 8, 14
"""Of the network's scores, in its input's pixels."""
_MARGIN = 16
_HINTED_VIEW = 120


@dataclass(frozen=True)
class Box:
    score: float
    """About 1 for a face and -1 for anything else."""
    centre: Points
    side: float


@component("mmod", "network floor")
@dataclass(frozen=True)
class Mmod:
    network: Network
    floor: float = -0.5
    """The least score of a face. dlib's own is 0, which loses many covered and tilted faces."""

    def boxes(self, picture: Picture, smallest: float, hint: Points | None = None) -> Iterator[Box]:
        """Faces, the largest first. One face may come again at the next size."""
        if hint is None:
            smallest = max(smallest, WINDOW * max(picture.width, picture.height) / LONGEST_VIEW)
        count = math.floor(math.log(min(picture.width, picture.height) / smallest, SIZE_STEP)) + 1
        for side in smallest * SIZE_STEP ** np.arange(count)[::-1]:
            yield from (
                self.everywhere(picture, side) if hint is None else self.around(picture, side, hint)
            )

    def everywhere(self, picture: Picture, side: float) -> list[Box]:
        zoom = side / WINDOW
        width, height = (round(n / zoom) + 2 * _MARGIN for n in (picture.width, picture.height))
        return self._scan(picture, Similarity(zoom, -_MARGIN * zoom * (1 + 1j)), (width, height))

    def around(self, picture: Picture, side: float, centre: Points) -> list[Box]:
        zoom = side / WINDOW
        corner = complex(*(centre - zoom * _HINTED_VIEW / 2))
        return self._scan(picture, Similarity(zoom, corner), (_HINTED_VIEW, _HINTED_VIEW))

    def _scan(self, picture: Picture, frame: Similarity, size: tuple[int, int]) -> list[Box]:
        """One box for each patch of high scores, best first."""
        (scores,) = self.network(picture.sample(frame, size, colour=True))
        count, patches = cv2.connectedComponents((scores > self.floor).astype(np.uint8))
        boxes = []
        for patch in range(1, count):
            rows, columns = np.nonzero(patches == patch)
            found = scores[rows, columns]
            cell = np.average([columns, rows], axis=1, weights=found - self.floor)
            centre = frame(cell * _STRIDE + _FIRST_CENTRE)
            boxes.append(Box(float(found.max()), centre, frame.scale * WINDOW))
        return sorted(boxes, key=lambda box: -box.score)
