"""A network that turns an aligned face into a direction."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mien_models.arrays import Floats, Pixels, Points
from mien_models.bundle.components import component
from mien_models.errors import ModelError
from mien_models.imaging.picture import Picture
from mien_models.networks.chips import Chip, Occlusion
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.networks.feeding import planes_of
from mien_models.networks.runtime import Network


@component("feed", "black white blue_first planar")
@dataclass(frozen=True)
class PixelFormat:
    """How a network that takes floats wants its pixels."""

    black: float
    white: float
    blue_first: bool
    planar: bool

    def __str__(self) -> str:
        return f"{'BGR' if self.blue_first else 'RGB'} from {self.black:g} to {self.white:g}"

    def __call__(self, pixels: Pixels) -> Floats:
        gain, black = (self.white - self.black) / 255, float(self.black)
        planes = planes_of(np.ascontiguousarray(pixels), gain, black, self.blue_first)
        return planes if self.planar else np.ascontiguousarray(planes.transpose(1, 2, 0))


@component("embedder", "network chip feed predictor")
@dataclass(frozen=True)
class Embedder:
    network: Network
    chip: Chip
    feed: PixelFormat | None = None
    predictor: FivePoints | None = None
    """The aligner that the network was trained with. It is the better one on uncovered faces."""

    def cut(self, picture: Picture, points: Mapping[str, Points], occlusion: Occlusion) -> Pixels:
        pose = self.chip.pose(points)
        if self.predictor and occlusion is Occlusion.WHOLE:
            pose = self.predictor.refine(picture, pose)
        return self.chip.painted(self.chip.cut(picture, pose), occlusion)

    def embed(self, pixels: Pixels) -> Floats:
        """A unit vector."""
        return unit(self.output(pixels))

    def output(self, pixels: Pixels) -> Floats:
        vector = np.ravel(self.network(self.feed(pixels) if self.feed else pixels))
        if not np.isfinite(vector).all():
            raise ModelError("The embedder gave a value that is not finite.")
        return vector.astype(np.float32)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-12))
