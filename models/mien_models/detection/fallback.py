"""A second search, by dlib's networks, for faces that the global template misses or doubts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from mien_models.arrays import Points
from mien_models.detection.mmod import FLOOR, SIZE_STEP, Box, Detector
from mien_models.detection.spring.detector import (
    LARGE,
    LEEWAY,
    NEARLY,
    SMALLEST,
    Finder,
    foremost,
    narrowest,
)
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.networks.chips import DLIB_CHIP
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.numerics.procrustes import Similarity

SURE = 0.99
"""The confidence from which a fit needs no second opinion."""
CONFIDENCES = (FLOOR, 0, 1), (0.5, 0.75, SURE)
"""The detector's scores, and the confidence that each gives: from 0 a face may be enrolled."""
FOREGROUND = 1 / 4
"""Of the longer side. Where only small faces were fitted, a large one may have been missed."""
STRAYED = 0.15
"""How far, in face widths, a doubtful fit may put the eyes and nose from the predictor's."""


@dataclass(frozen=True)
class FallbackDetector:
    """Offers what a `Finder` does."""

    finder: Finder
    detector: Detector
    predictor: FivePoints

    def find(self, picture: Picture, min_face: float | None = None, share: float = 0) -> list[Face]:
        found = self.finder.find(picture, min_face, share)
        faces = [self._checked(picture, face) for face in found]
        return foremost([*faces, *self._missed(picture, faces, min_face)], share)

    def largest(self, picture: Picture, min_face: float | None = None) -> Face | None:
        face = self.finder.largest(picture, min_face)
        faces = [self._checked(picture, face)] if face else []
        return next(chain(self._missed(picture, faces, min_face), faces), None)

    def at(self, picture: Picture, hint: Points) -> Face | None:
        if face := self.finder.at(picture, hint):
            return self._checked(picture, face)
        boxes = sorted(
            self.detector.boxes(picture, LEEWAY * SMALLEST, hint), key=lambda box: -box.score
        )
        faces = (self._fitted(picture, box) for box in boxes)
        return next((face for face in faces if face.holds(hint)), None)

    def _missed(
        self, picture: Picture, found: list[Face], min_face: float | None
    ) -> Iterator[Face]:
        """Largest first. The whole picture is searched for small faces only if none was found."""
        longer, known = max(picture.width, picture.height), list(found)
        if any(face.width > NEARLY * LARGE * longer for face in found):
            return
        smallest = max(narrowest(picture, min_face), FOREGROUND * longer if found else 0)
        for box in self.detector.boxes(picture, smallest):
            if not any(face.holds(box.centre) for face in known):
                face = self._fitted(picture, box)
                if not any(map(face.overlaps, known)):
                    known.append(face)
                    yield face

    def _checked(self, picture: Picture, face: Face) -> Face:
        """The face, or a better fit if it is doubtful and the detector sees it too."""
        if face.confidence >= SURE:
            return face
        for side in face.width * SIZE_STEP ** np.array([0, 1, -1]):
            if boxes := self.detector.around(picture, side, face.landmarks.mean(axis=0)):
                return self._fitted(picture, boxes[0])
        return face

    def _fitted(self, picture: Picture, box: Box) -> Face:
        square = Similarity(box.side, complex(*(box.centre - box.side / 2)))
        chip = self.predictor.refine(picture, self.predictor.in_box(picture, square))
        shape = self.finder.shape
        pose = chip @ DLIB_CHIP.pose(shape.scheme.named(shape.mean)).inverse()
        face = self.finder.fit(picture, pose)
        places = np.array(list(DLIB_CHIP.places.values()))
        apart = np.linalg.norm(DLIB_CHIP.pose(face.points)(places) - chip(places), axis=1).mean()
        if face.confidence < SURE and apart > STRAYED * pose.scale:
            mean = pose(shape.mean)  # Only its place is known, and not what is covered.
            face = Face(mean, np.full(len(mean), 0.5), shape.scheme.named(mean), (), 0)
        seen = float(np.interp(box.score, *CONFIDENCES))
        return replace(face, confidence=max(face.confidence, seen))
