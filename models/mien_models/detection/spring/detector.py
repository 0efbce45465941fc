"""From a picture to fitted faces: the global template proposes, the cascade fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from scipy.special import expit

from mien_models.arrays import Array, Floats, Points
from mien_models.detection.spring.global_template import Candidate, GlobalTemplate
from mien_models.imaging.picture import Picture
from mien_models.landmarks.cascade import Stage, look, refine
from mien_models.landmarks.face import Face
from mien_models.landmarks.fit_classifier import FitClassifier, evidence
from mien_models.landmarks.shape_model import ShapeModel, nearness
from mien_models.numerics.procrustes import Similarity

SMALLEST = 40
"""The narrowest face that is sought by default, in pixels."""
LEEWAY = 0.85
"""The search starts a little below the narrowest face."""
LARGE = 1 / 6
"""Of the longer side: faces from this width are sought first."""
NEARLY = 0.9
"""A face that is this much of that counts as large."""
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
PLAIN = 10.0
MAX_CANDIDATES = 400
RIVALS = 8


@dataclass(frozen=True)
class Finder:
    shape: ShapeModel
    template: GlobalTemplate
    stages: tuple[Stage, ...]
    inspector: FitClassifier

    def find(self, picture: Picture, min_face: float | None = None, share: float = 0) -> list[Face]:
        """Largest first: every face that is at least `share` as wide as the largest."""

        def search(smallest: float) -> list[Face]:
            faces = self._faces(picture, smallest, None, FACE_FLOOR)
            return foremost(list(faces), share)

        return _large_first(search, picture, narrowest(picture, min_face), share)

    def largest(self, picture: Picture, min_face: float | None = None) -> Face | None:
        return next(iter(self.find(picture, min_face, share=1)), None)

    def at(self, picture: Picture, hint: Points) -> Face | None:
        """The face whose nose is near the hint."""

        def search(smallest: float) -> list[Face]:
            faces = self._faces(picture, smallest, hint, HINTED_FLOOR)
            return list(islice((face for face in faces if face.holds(hint)), 1))

        return next(iter(_large_first(search, picture, LEEWAY * SMALLEST, share=1)), None)

    def fit(self, picture: Picture, pose: Similarity) -> Face:
        """The face near `pose`, however unlikely."""
        landmarks = refine(self.shape, self.stages, picture, pose(self.shape.mean))
        return self._face(picture, landmarks, self.template.fine(picture, Candidate(0, pose)))

    def _faces(
        self, picture: Picture, smallest: float, hint: Points | None, floor: float
    ) -> Iterator[Face]:
        """Distinct faces, likeliest first."""
        found: list[Face] = []
        waiting = self.template.coarse(picture, smallest, hint)[:MAX_CANDIDATES]
        while waiting and waiting[0].fitness > COARSE_FLOOR:
            # The coarse part is unsure of the size, so the fine parts choose among close rivals.
            rivals = [match for match in waiting[:RIVALS] if _rivals(waiting[0], match)]
            waiting = [match for match in waiting if not any(match is rival for rival in rivals)]
            settled = (self.template.fine(picture, rival) for rival in rivals)
            face = self._try(picture, max(settled, key=lambda match: match.fitness), floor)
            if face and not any(map(face.overlaps, found)):
                found.append(face)
                yield face
                waiting = [match for match in waiting if not face.holds(match.centre)]

    def _try(self, picture: Picture, candidate: Candidate, floor: float) -> Face | None:
        if candidate.fitness <= FINE_FLOOR:
            return None
        shape, stages = self.shape, self.stages
        rough = refine(shape, stages[:ROUGH_STAGES], picture, candidate.pose(shape.mean))
        doubtful = TEMPLATE_SHARE * (candidate.fitness - EVEN_FITNESS) < PLAIN
        if doubtful and self._odds(inspect(shape, stages, picture, rough), candidate) < floor - 3:
            return None
        face = self._face(picture, refine(shape, stages[ROUGH_STAGES:], picture, rough), candidate)
        return face if face.confidence >= expit(floor) else None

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


def _large_first(
    search: Callable[[float], list[Face]], picture: Picture, smallest: float, share: float
) -> list[Face]:
    """Small sizes are most of the work, so they are skipped if a large face is plain to see."""
    large = LARGE * max(picture.width, picture.height)
    faces = search(large) if share and large > 1.5 * smallest else []
    if not faces or faces[0].confidence <= expit(PLAIN) or faces[0].width <= NEARLY * large:
        return search(smallest)
    wanted = share * faces[0].width
    return (
        faces if share == 1 or LEEWAY * wanted > large else search(max(smallest, LEEWAY * wanted))
    )


def foremost(faces: list[Face], share: float) -> list[Face]:
    """Largest first, and without those that are under `share` as wide as that one."""
    falling = sorted(faces, key=lambda face: -face.width)
    return [face for face in falling if face.width >= share * falling[0].width]


def sought(longer_side: int, min_face: float | None) -> float:
    """The width from which faces are to be found."""
    return min_face or max(SMALLEST, longer_side / 16)


def narrowest(picture: Picture, min_face: float | None) -> float:
    return LEEWAY * sought(max(picture.width, picture.height), min_face)


def _rivals(best: Candidate, other: Candidate) -> bool:
    near = abs(other.pose.shift - best.pose.shift) < 0.6 * max(best.pose.scale, other.pose.scale)
    return near and other.fitness > min(best.fitness - 1, 2 * best.fitness - 8)


def inspect(model: ShapeModel, stages: tuple[Stage, ...], picture: Picture, shape: Points) -> Array:
    """What the inspector reads: the view of the first stage after the rough ones."""
    stage = stages[ROUGH_STAGES]
    return evidence(look(model, picture, shape, stage.width)[0], stage.visibility.arrays)
