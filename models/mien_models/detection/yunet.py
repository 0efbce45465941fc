"""Detection by YuNet: a coarse scan proposes faces, and a closer look and the fit confirm them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mien_models.arrays import Points
from mien_models.bundle.components import component
from mien_models.detection.detector import (
    LARGE,
    LEEWAY,
    SMALLEST,
    Detector,
    largest_first,
    narrowest,
    sought,
)
from mien_models.imaging.picture import Picture, TurnedPicture
from mien_models.landmarks.face import Face
from mien_models.landmarks.fitter import LandmarkFitter
from mien_models.networks.yunet import POINTS, Detection, YuNet
from mien_models.numerics.logistic import chance
from mien_models.numerics.procrustes import Similarity

SCANNED_WIDTH = 16
"""The pixels that a scan gives the narrowest face that it must find."""
SMALL_SCANNED_WIDTH, LONGEST_FINE_SCAN = 24, 960
"""A scan for small faces gives them more, as far as its own longer side allows."""
FAINT = 0.5
"""The share of the floor at which that scan proposes a face: covered ones score little there."""
FIRST_SCAN = 1 / 10
"""Of the longer side: faces from this width are sought first in an upright portrait."""
CAMERA_FRAME = 1200
"""From this longer side, a picture's faces are as often narrower than that."""
SCAN_STEP = 3
CROWD = 8
"""From so many proposals, two threads confirm them if every face is wanted."""
WIDEST_FIRST_ZOOM = 10
"""A view around a hint that is coarser than this shows too little of most faces."""
CLOSE_WIDTH, CLOSE_SIDE = 64, 128
"""The face's width in the closer look, and that view's side."""
UNDOUBTED, GLIMPSED = 10, 0.3
"""A second chance's face needs these log-odds, or this score of the network in the closer look."""


@component(
    "yunet-detector",
    "network second_chance proposal_floor even_score odds_per_score floor sure max_disagreement",
)
@dataclass(frozen=True)
class YuNetDetector:
    network: YuNet
    second_chance: Detector
    """For large upright faces where the network finds none: it is poor at heads tipped back."""
    proposal_floor: float = 0.2
    even_score: float = 0.6
    """The network's score at which a face is as likely as not."""
    odds_per_score: float = 25
    floor: float = 2
    """The least log-odds of a fitted face."""
    sure: float = 0.8
    """From this score the network is believed even where the fit fails, as under some masks."""
    max_disagreement: float = 0.12
    """How far, in face widths, a fit may put the five points from the network's."""

    def find(
        self, picture: Picture, fitter: LandmarkFitter, min_face: float | None, ratio: float
    ) -> list[Face]:
        smallest, faces = narrowest(picture, min_face), list[Face]()
        usual = max(smallest, narrowest(picture, None))
        reach = _first_reach(picture, smallest)
        reach = min(reach, picture.once("first reach", lambda: reach))

        def confirmed(proposal: Detection) -> Face | None:
            return picture.once(proposal, partial(self._confirmed, picture, fitter, proposal))

        while True:
            scanned = picture.once(("scan", reach), partial(self._scan, picture, reach))
            proposals = [each for each in scanned if each.width >= LEEWAY * smallest]
            if ratio == 0 and len(proposals) >= CROWD:
                new = (p for p in proposals if not any(face.holds(p.centre) for face in faces))
                with ThreadPoolExecutor(2) as pool:
                    list(pool.map(confirmed, new))
            for proposal in proposals:
                if proposal.width < ratio * _widest(faces):
                    break
                if not any(face.holds(proposal.centre) for face in faces):
                    face = confirmed(proposal)
                    faces += [face] if face and not any(map(face.overlaps, faces)) else []
            wanted = max(smallest, ratio * _widest(faces))
            if wanted >= reach:
                return largest_first(faces or self._missed(picture, fitter, min_face, ratio), ratio)
            reach = _next_reach(reach, max(wanted, usual) if ratio and reach > usual else wanted)

    def at(self, picture: Picture, fitter: LandmarkFitter, hint: Points) -> Face | None:
        proposals = (each for each in self._around(picture, hint) if each.holds(hint))
        faces = (self._confirmed(picture, fitter, proposal) for proposal in proposals)
        found = next((face for face in faces if face and face.holds(hint)), None)
        return found or self.second_chance.at(picture, fitter, hint)

    def _missed(
        self, picture: Picture, fitter: LandmarkFitter, min_face: float | None, ratio: float
    ) -> list[Face]:
        if isinstance(picture, TurnedPicture):
            return []
        large = max(min_face or SMALLEST, LARGE * max(picture.width, picture.height))

        def search() -> list[Face]:
            found = self.second_chance.find(picture, fitter, large, ratio)
            return [face for each in found if (face := self._seconded(picture, each))]

        return picture.once(("second chance", large, ratio), search)

    def _seconded(self, picture: Picture, face: Face) -> Face | None:
        """A doubtful face of the second chance, if the network sees something of it from close."""
        if face.log_odds >= UNDOUBTED:
            return face
        centre = face.centre
        view = self._view(picture, face.width / CLOSE_WIDTH, centre)
        score = max((each.score for each in view if each.holds(centre)), default=0)
        seen = chance(self.odds_per_score * (score - self.even_score))
        return replace(face, confidence=max(face.confidence, seen)) if score >= GLIMPSED else None

    def _scan(self, picture: Picture, reach: float) -> list[Detection]:
        """Largest first, in a view of the whole picture that shows faces from `reach` wide."""
        zoom = _scan_zoom(reach, max(picture.width, picture.height))
        size = picture.width / zoom, picture.height / zoom
        floor = self.proposal_floor * (FAINT if reach < narrowest(picture, None) else 1)
        proposals = self.network(picture, Similarity.reduction(zoom), size, floor)
        return sorted(proposals, key=lambda each: -each.width)

    def _around(self, picture: Picture, hint: Points) -> Iterator[Detection]:
        """In views at every scale, beginning with the one that suits most faces."""
        zooms = [max(picture.width, picture.height) / CLOSE_SIDE]
        while zooms[-1] * SCANNED_WIDTH > LEEWAY * SMALLEST:
            zooms.append(zooms[-1] / SCAN_STEP)
        for zoom in sorted(zooms, key=lambda zoom: zoom > WIDEST_FIRST_ZOOM):
            yield from self._view(picture, zoom, hint)

    def _view(self, picture: Picture, turn: complex, centre: Points) -> list[Detection]:
        frame = Similarity(turn, complex(*centre) - turn * (CLOSE_SIDE - 1) / 2 * (1 + 1j))
        return self.network(picture, frame, (CLOSE_SIDE, CLOSE_SIDE), self.proposal_floor)

    def _confirmed(
        self, picture: Picture, fitter: LandmarkFitter, proposal: Detection
    ) -> Face | None:
        shape = fitter.shape
        mean = _five(shape.scheme.named(shape.mean))
        roll = np.angle(Similarity.between(mean, proposal.points).turn)
        view = self._view(
            picture, proposal.width / CLOSE_WIDTH * np.exp(1j * roll), proposal.centre
        )
        close = next((each for each in view if each.holds(proposal.centre)), None)
        if close is None:
            return None
        pose = Similarity.between(mean, close.points)
        score = max(proposal.score, close.score)
        prior = self.odds_per_score * (score - self.even_score)
        if score < self.sure:
            face = fitter.verify(picture, pose, prior, self.floor)
        else:
            face = fitter.fit(picture, pose, prior)
        if face is None:
            return None
        apart = np.linalg.norm(_five(face.points) - close.points, axis=1).mean() / close.width
        if apart > self.max_disagreement and face.log_odds < prior + self.floor:
            face = Face.unfitted(pose(shape.mean), shape.scheme)
        return replace(
            face,
            confidence=max(face.confidence, chance(prior)),
            detected_points=dict(zip(POINTS, close.points, strict=True)),
        )


def _widest(faces: list[Face]) -> float:
    return max((face.width for face in faces), default=0)


def _first_reach(picture: Picture, smallest: float) -> float:
    longer = max(picture.width, picture.height)
    if isinstance(picture, TurnedPicture) or longer >= CAMERA_FRAME:
        return max(smallest, narrowest(picture, None))
    return max(smallest, FIRST_SCAN * longer)


def _next_reach(reach: float, wanted: float) -> float:
    return reach / SCAN_STEP if reach > 2 * SCAN_STEP * wanted else wanted


def _scan_zoom(reach: float, longer_side: int) -> float:
    """The picture's pixels in one of a scan for faces from `reach` wide."""
    coarse = reach / SCANNED_WIDTH
    if reach >= LEEWAY * sought(longer_side, None):
        return coarse
    return min(coarse, max(reach / SMALL_SCANNED_WIDTH, longer_side / LONGEST_FINE_SCAN))


def _five(points: dict[str, Points]) -> Points:
    return np.array([points[name] for name in POINTS])
