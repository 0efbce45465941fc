"""The multi-resolution Active Shape Model search of Lanitis, Taylor and Cootes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien_models.arrays import Floats, Pixels, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.profiles import sample_profiles
from mien_models.landmarks.shape_model import (
    VIEW_SIDE,
    VIEW_WIDTH,
    ShapeModel,
    nearness,
    upright_view,
)
from mien_models.numerics.gaussian import Gaussian, LogOdds
from mien_models.numerics.logistic import chance, chances, softmax
from mien_models.numerics.procrustes import Similarity


@component("search-level", "step on_landmark off_landmark")
@dataclass(frozen=True)
class SearchLevel:
    """The profiles of one resolution: at each landmark, and a few steps along its normal."""

    step: float
    """Between samples, in face widths."""
    on_landmark: Gaussian
    off_landmark: Gaussian

    def fitness(self, shape: ShapeModel, view: Pixels, landmarks: Points, reach: int) -> Floats:
        """(landmarks, 2 * reach + 1): the log-likelihood ratio that each lies so many steps on."""
        profiles = sample_profiles(view, landmarks, shape.scheme, self.step * VIEW_WIDTH, reach)
        return self.on_landmark.log_density(profiles) - self.off_landmark.log_density(profiles)


@component(
    "profile-search",
    "shape_model levels reach rounds least_variance dependence pose_deviation"
    " most_fitness neighbourhood",
)
@dataclass(frozen=True)
class ProfileSearch:
    shape: ShapeModel
    levels: dict[str, SearchLevel]
    """Coarsest first."""
    reach: int = 2
    """How many steps a landmark looks to each side."""
    rounds: int = 5
    least_variance: float = 0.25
    """Of a landmark's best place, in squared steps."""
    dependence: float = 4
    """Neighbouring landmarks err together, so this many count as one."""
    pose_deviation: float = 0.045
    """Of the detector's size, roll and place, in face widths."""
    most_fitness: float = 3
    """The most that one profile says for or against a finished fit."""
    neighbourhood: float = 0.07
    """In face widths: the radius over which a finished fit's fitness is averaged."""

    def __call__(self, picture: Picture, pose: Similarity) -> tuple[Points, Floats]:
        """The landmarks, and the fitness of the profiles around each."""
        view, placed = upright_view(picture, pose, VIEW_WIDTH, VIEW_SIDE)
        parameters: Floats = np.zeros(len(self._prior))
        for level in self.levels.values():
            for _ in range(self.rounds):
                parameters = self._improved(parameters, level, view, placed)
        found = self.shape.mean + self._basis @ parameters
        levels = [each.fitness(self.shape, view, placed(found), 0) for each in self.levels.values()]
        fitness = np.hstack(levels).clip(-self.most_fitness, self.most_fitness).mean(axis=1)
        return pose(found), self._nearness @ fitness

    def _improved(
        self, parameters: Floats, level: SearchLevel, view: Pixels, placed: Similarity
    ) -> Floats:
        """The likeliest pose and shape, given where each landmark's profile would move it."""
        landmarks = self.shape.mean + self._basis @ parameters
        steps = np.arange(-self.reach, self.reach + 1)
        shares = softmax(level.fitness(self.shape, view, placed(landmarks), self.reach), axis=1)
        moves = shares @ steps
        variances = self.dependence * (shares @ steps**2 - moves**2 + self.least_variance)
        # A profile says nothing of where along its contour a landmark lies.
        across = np.vecmat(self.shape.scheme.normals(landmarks), self._basis) / level.step
        weighted = across.T / variances
        wanted = across @ parameters + moves
        return np.linalg.solve(weighted @ across + self._prior, weighted @ wanted)

    @cached_property
    def _basis(self) -> Floats:
        """(landmarks, 2, parameters): size, roll and place, then the modes of shape."""
        units = (Similarity(1, 0), Similarity(1j, 0), Similarity(0, 1), Similarity(0, 1j))
        mean, modes = self.shape.mean, self.shape.flexible.modes
        return np.dstack([*(unit(mean) for unit in units), *modes.reshape(-1, *mean.shape)])

    @cached_property
    def _prior(self) -> Floats:
        """The parameters' precision."""
        return np.diag(1 / np.append([self.pose_deviation**2] * 4, self.shape.flexible.variances))

    @cached_property
    def _nearness(self) -> Floats:
        return nearness(self.shape.mean, self.shape.mean, self.neighbourhood)


@component("active-shape-model", "search face visible")
@dataclass(frozen=True)
class ActiveShapeFitter:
    search: ProfileSearch
    face: LogOdds
    """That a fit lies on a face, from its mean fitness."""
    visible: LogOdds
    """That each landmark is uncovered, from the fitness around it."""

    @property
    def shape(self) -> ShapeModel:
        return self.search.shape

    def fit(self, picture: Picture, pose: Similarity, prior: float = 0) -> Face:
        landmarks, fitness = self.search(picture, pose)
        inside = (landmarks > -1) & (landmarks < (picture.width, picture.height))
        uncovered, scheme = chances(self.visible(fitness)), self.shape.scheme
        return Face(
            landmarks,
            uncovered * inside.all(axis=1),
            scheme.named(landmarks),
            scheme.covered(uncovered),
            chance(self.face(fitness.mean(keepdims=True)).item() + prior),
        )

    def verify(self, picture: Picture, pose: Similarity, prior: float, floor: float) -> Face | None:
        face = self.fit(picture, pose, prior)
        return face if face.confidence >= chance(floor) else None
