"""YuNet (Wu, Peng and Yu, 2023): boxes and five points for faces of about 10 to 300 pixels."""

import math
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Floats, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.networks.runtime import Network
from mien_models.numerics.procrustes import Similarity

POINTS = ("left_pupil", "right_pupil", "nose_tip", "mouth_left", "mouth_right")
STRIDES = (8, 16, 32)


@dataclass(frozen=True)
class Detection:
    score: float
    """From 0 to 1."""
    centre: Points
    size: Points
    """The box's width and height."""
    points: Points
    """(5, 2), in the order of `POINTS`."""

    @property
    def width(self) -> float:
        return float(self.size[0])

    def holds(self, point: Points) -> bool:
        return bool((np.abs(point - self.centre) <= self.size / 2).all())


@component("yunet", "network")
@dataclass(frozen=True)
class YuNet:
    network: Network

    def __call__(
        self, picture: Picture, frame: Similarity, size: tuple[float, float], floor: float
    ) -> list[Detection]:
        """Faces, best first, in a view of at least `size` that `frame` maps to the picture."""
        width, height = (STRIDES[-1] * math.ceil(side / STRIDES[-1]) for side in size)
        view = picture.sample(frame, (width, height), colour=True)
        outputs = self.network.session.run(view.transpose(2, 0, 1)[::-1].astype(np.float32, "C"))
        rows = np.concatenate(
            [
                _decode(outputs[level::3], stride, width, floor)
                for level, stride in enumerate(STRIDES)
            ]
        )
        rows = rows[np.argsort(-rows[:, 0], kind="stable")]
        found = []
        while len(rows):
            # The mean of the overlapping answers is steadier than the best one.
            same = (np.abs(rows[:, 1:3] - rows[0, 1:3]) <= 0.3 * rows[0, 3:5]).all(axis=1)
            mean = np.average(rows[same, 1:], axis=0, weights=rows[same, 0] ** 8).reshape(-1, 2)
            score, rows = float(rows[0, 0]), rows[~same]
            found.append(Detection(score, frame(mean[0]), mean[1] * frame.scale, frame(mean[2:])))
        return found


def _decode(outputs: list[Floats], stride: int, width: int, floor: float) -> Floats:
    """A row for each cell that reaches the floor: its score, centre, size and points."""
    classes, objects, boxes, points = outputs
    scores = np.sqrt(classes[:, 0] * objects[:, 0])
    (cells,) = np.nonzero(scores >= floor)
    corners = np.column_stack(np.divmod(cells, width // stride)[::-1])
    places = (
        corners + boxes[cells, :2],
        np.exp(boxes[cells, 2:]),
        np.tile(corners, 5) + points[cells],
    )
    return np.column_stack([scores[cells], stride * np.hstack(places)])
