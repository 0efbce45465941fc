"""The stage that fits landmarks to a detected face."""

from typing import Protocol

from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.numerics.procrustes import Similarity


class LandmarkFitter(Protocol):
    """`pose` takes the mean shape to its start in the picture. `prior` is the detector's log-odds
    that a face is there."""

    @property
    def shape(self) -> ShapeModel: ...

    def fit(self, picture: Picture, pose: Similarity, prior: float = 0) -> Face:
        """The face near `pose`, however unlikely."""

    def verify(self, picture: Picture, pose: Similarity, prior: float, floor: float) -> Face | None:
        """The same, unless its log-odds are under `floor`. It may give up early."""
