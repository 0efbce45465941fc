"""The spring detector, with dlib's networks for the faces that it misses or doubts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from mien_models.arrays import Points
from mien_models.bundle.components import component
from mien_models.detection.detector import (
    LARGE,
    LEEWAY,
    NEARLY,
    SMALLEST,
    largest_first,
    narrowest,
)
from mien_models.detection.mmod import SIZE_STEP, Box, Mmod
from mien_models.detection.spring.detector import SpringDetector
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.fitter import LandmarkFitter
from mien_models.networks.chips import DLIB_CHIP
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.numerics.procrustes import Similarity

FOREGROUND = 1 / 4
"""Of the longer side. Where only small faces were fitted, a large one may have been missed."""


@component("dlib-fallback", "first mmod predictor sure max_disagreement")
@dataclass(frozen=True)
class FallbackDetector:
    first: SpringDetector
    mmod: Mmod
    predictor: FivePoints
    sure: float = 0.99
    """The confidence from which a fit needs no second opinion."""
    max_disagreement: float = 0.15
    """How far, in face widths, a doubtful fit may put the eyes and nose from the predictor's."""

    def find(
        self, picture: Picture, fitter: LandmarkFitter, min_face: float | None, ratio: float
    ) -> list[Face]:
        found = self.first.find(picture, fitter, min_face, ratio)
        faces = [self._checked(picture, fitter, face) for face in found]
        missed = islice(self._missed(picture, fitter, faces, min_face), 1 if ratio == 1 else None)
        return largest_first([*faces, *missed], ratio)

    def at(self, picture: Picture, fitter: LandmarkFitter, hint: Points) -> Face | None:
        if face := self.first.at(picture, fitter, hint):
            return self._checked(picture, fitter, face)
        boxes = sorted(self.mmod.boxes(picture, LEEWAY * SMALLEST, hint), key=lambda b: -b.score)
        faces = (self._fitted(picture, fitter, box) for box in boxes)
        return next((face for face in faces if face.holds(hint)), None)

    def _missed(
        self, picture: Picture, fitter: LandmarkFitter, found: list[Face], min_face: float | None
    ) -> Iterator[Face]:
        """Largest first. The whole picture is searched for small faces only if none was found."""
        longer, known = max(picture.width, picture.height), list(found)
        if any(face.width > NEARLY * LARGE * longer for face in found):
            return
        smallest = max(narrowest(picture, min_face), FOREGROUND * longer if found else 0)
        for box in self.mmod.boxes(picture, smallest):
            if not any(face.holds(box.centre) for face in known):
                face = self._fitted(picture, fitter, box)
                if not any(map(face.overlaps, known)):
                    known.append(face)
                    yield face

    def _checked(self, picture: Picture, fitter: LandmarkFitter, face: Face) -> Face:
        """The face, or a better fit if it is doubtful and the network sees it too."""
        if face.confidence >= self.sure:
            return face
        for side in face.width * SIZE_STEP ** np.array([0, 1, -1]):
            if boxes := self.mmod.around(picture, side, face.landmarks.mean(axis=0)):
                return self._fitted(picture, fitter, boxes[0])
        return face

    def _fitted(self, picture: Picture, fitter: LandmarkFitter, box: Box) -> Face:
        square = Similarity(box.side, complex(*(box.centre - box.side / 2)))
        chip = self.predictor.refine(picture, self.predictor.in_box(picture, square))
        shape = fitter.shape
        pose = chip @ DLIB_CHIP.pose(shape.scheme.named(shape.mean)).inverse()
        face = fitter.fit(picture, pose, self.first.log_odds(picture, pose))
        places = np.array(list(DLIB_CHIP.places.values()))
        apart = np.linalg.norm(DLIB_CHIP.pose(face.points)(places) - chip(places), axis=1).mean()
        if face.confidence < self.sure and apart > self.max_disagreement * pose.scale:
            face = Face.unfitted(pose(shape.mean), shape.scheme)
        seen = float(np.interp(box.score, (self.mmod.floor, 0, 1), (0.5, 0.75, self.sure)))
        return replace(face, confidence=max(face.confidence, seen))
