"""From a picture to fitted faces: the global template proposes, the cascade fits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from scipy.special import expit

from mien_models.arrays import Array, Floats, Points
from mien_models.face import Face
from mien_models.numerics.procrustes import Pose
from mien_models.picture import Picture
from mien_models.search.cascade import Stage, look
from mien_models.search.global_template import Candidate, GlobalTemplate
from mien_models.search.inspector import Inspector, evidence
from mien_models.shape_model import ShapeModel, nearness

SMALLEST = 40
"""The narrowest face that is sought by default, in pixels."""
ROUGH_STAGES = 2
"""After so many stages the inspector can tell a face from a chance pattern."""

# The least fitness of the coarse part and of the whole template.
COARSE_FLOOR = -0.5
FINE_FLOOR = 0.0
# A fit's log-odds: the inspector's, plus a share of the template's fitness beyond an even chance.
TEMPLATE_SHARE = 0.7
EVEN_FITNESS = 7.0
FACE_FLOOR = 4.0
HINTED_FLOOR = -2.5
MAX_CANDIDATES = 400


@dataclass(frozen=True)
class Finder:
    shape: ShapeModel
    template: GlobalTemplate
    stages: tuple[Stage, ...]
    inspector: Inspector

    def find(self, picture: Picture, min_face: float | None = None) -> list[Face]:
        """Every face, largest first."""
        smallest = min_face or max(SMALLEST, max(picture.width, picture.height) / 16)
        faces = self._faces(picture, 0.85 * smallest, None, FACE_FLOOR)
        return sorted(faces, key=lambda face: -face.width)

    def at(self, picture: Picture, hint: Points) -> Face | None:
        """The face whose nose is near the hint."""
        faces = self._faces(picture, 0.85 * SMALLEST, hint, HINTED_FLOOR)
        return next((face for face in faces if face.holds(hint)), None)

    def fit(self, picture: Picture, pose: Pose) -> Face:
        """The face near `pose`, however unlikely."""
        landmarks = refine(self.shape, self.stages, picture, pose(self.shape.mean))
        return self._face(picture, landmarks, self.template.fine(picture, Candidate(0, pose)))

    def _faces(
        self, picture: Picture, smallest: float, hint: Points | None, floor: float
    ) -> Iterator[Face]:
        """Distinct faces, likeliest first."""
        rough_stages, fine_stages = self.stages[:ROUGH_STAGES], self.stages[ROUGH_STAGES:]
        found: list[Face] = []
        for candidate in propose(self.template, picture, smallest, hint):
            if any(face.holds(candidate.pose.matrix[:, 2]) for face in found):
                continue
            rough = refine(self.shape, rough_stages, picture, candidate.pose(self.shape.mean))
            if self._odds(inspect(self.shape, self.stages, picture, rough), candidate) < floor - 3:
                continue
            face = self._face(picture, refine(self.shape, fine_stages, picture, rough), candidate)
            if face.confidence >= expit(floor) and not any(map(face.overlaps, found)):
                found.append(face)
                yield face

    def _odds(self, seen: Array, candidate: Candidate) -> float:
        return self.inspector.likeness(seen) + TEMPLATE_SHARE * (candidate.fitness - EVEN_FITNESS)

    def _face(self, picture: Picture, landmarks: Points, candidate: Candidate) -> Face:
        seen = inspect(self.shape, self.stages, picture, landmarks)
        inside = (landmarks > -1) & (landmarks < (picture.width, picture.height))
        uncovered = self._spread @ self.inspector.visible(seen)
        named, covered = self.shape.scheme.named(landmarks), self.shape.scheme.covered(uncovered)
        visible = uncovered * inside.all(axis=1)
        return Face(landmarks, visible, named, covered, float(expit(self._odds(seen, candidate))))

    @cached_property
    def _spread(self) -> Floats:
        return nearness(self.shape.mean, self.shape.mean[self.shape.anchors], 0.04)


def propose(
    template: GlobalTemplate, picture: Picture, smallest: float, hint: Points | None
) -> list[Candidate]:
    """The global template's matches, best first."""
    coarse = template.coarse(picture, smallest, hint)[:MAX_CANDIDATES]
    fine = (template.fine(picture, match) for match in coarse if match.fitness > COARSE_FLOOR)
    return sorted((m for m in fine if m.fitness > FINE_FLOOR), key=lambda m: -m.fitness)


def refine(model: ShapeModel, stages: tuple[Stage, ...], picture: Picture, shape: Points) -> Points:
    for stage in stages:
        shape = stage(model, picture, shape)
    return shape


def inspect(model: ShapeModel, stages: tuple[Stage, ...], picture: Picture, shape: Points) -> Array:
    """What the inspector reads: the view of the first stage after the rough ones."""
    stage = stages[ROUGH_STAGES]
    return evidence(stage, look(model, picture, shape, stage.width)[0])
