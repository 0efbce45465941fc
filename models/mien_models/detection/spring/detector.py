"""Detection by the global deformable template: it proposes places, and the fitter confirms them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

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
from mien_models.detection.spring.global_template import GlobalTemplate, Proposal
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.fitter import LandmarkFitter
from mien_models.numerics.logistic import chance
from mien_models.numerics.procrustes import Similarity

MAX_PROPOSALS = 400
RIVALS = 8


@component(
    "spring-detector",
    "template coarse_floor fine_floor even_fitness odds_per_fitness floor hinted_floor sure",
)
@dataclass(frozen=True)
class SpringDetector:
    template: GlobalTemplate
    coarse_floor: float
    """The least fitness of the coarse part."""
    fine_floor: float
    """The least fitness of the whole deformable template."""
    even_fitness: float
    """The fitness at which a face is as likely as not."""
    odds_per_fitness: float
    floor: float
    """The least log-odds of a fitted face."""
    hinted_floor: float
    sure: float
    """The log-odds from which a large face ends the search for small ones."""

    def find(
        self, picture: Picture, fitter: LandmarkFitter, min_face: float | None, ratio: float
    ) -> list[Face]:
        def search(smallest: float) -> list[Face]:
            # A search for narrower faces that was made already has found these too.
            reach = min(smallest, picture.once("first springs", lambda: smallest))
            faces = picture.once(
                ("springs", reach), lambda: list(self._faces(picture, fitter, reach, None))
            )
            wide = (face for face in faces if reach == smallest or face.width >= LEEWAY * smallest)
            return largest_first(wide, ratio)

        return self._large_first(search, picture, narrowest(picture, min_face), ratio)

    def at(self, picture: Picture, fitter: LandmarkFitter, hint: Points) -> Face | None:
        def search(smallest: float) -> list[Face]:
            faces = self._faces(picture, fitter, smallest, hint)
            return list(islice((face for face in faces if face.holds(hint)), 1))

        return next(iter(self._large_first(search, picture, LEEWAY * SMALLEST, ratio=1)), None)

    def log_odds(self, picture: Picture, pose: Similarity) -> float:
        """That there is a face near `pose`."""
        return self._log_odds(self.template.fine(picture, Proposal(0, pose)))

    def _log_odds(self, proposal: Proposal) -> float:
        return self.odds_per_fitness * (proposal.fitness - self.even_fitness)

    def _faces(
        self, picture: Picture, fitter: LandmarkFitter, smallest: float, hint: Points | None
    ) -> Iterator[Face]:
        """Distinct faces, likeliest first."""
        found: list[Face] = []
        floor = self.floor if hint is None else self.hinted_floor
        waiting = self.template.coarse(picture, smallest, hint)[:MAX_PROPOSALS]
        while waiting and waiting[0].fitness > self.coarse_floor:
            # The coarse part is unsure of the size, so the fine parts choose among close rivals.
            rivals = [each for each in waiting[:RIVALS] if _are_rivals(waiting[0], each)]
            waiting = [each for each in waiting if not any(each is rival for rival in rivals)]
            settled = (self.template.fine(picture, rival) for rival in rivals)
            best = max(settled, key=lambda each: each.fitness)
            if best.fitness <= self.fine_floor:
                continue
            face = fitter.verify(picture, best.pose, self._log_odds(best), floor)
            if face and not any(map(face.overlaps, found)):
                found.append(face)
                yield face
                waiting = [each for each in waiting if not face.holds(each.centre)]

    def _large_first(
        self, search: Callable[[float], list[Face]], picture: Picture, smallest: float, ratio: float
    ) -> list[Face]:
        """Small sizes are most of the work, so they are skipped if a large face is certain."""
        large = LARGE * max(picture.width, picture.height)
        faces = search(large) if ratio and large > 1.5 * smallest else []
        if (
            not faces
            or faces[0].confidence <= chance(self.sure)
            or faces[0].width <= NEARLY * large
        ):
            return search(smallest)
        wanted = LEEWAY * ratio * faces[0].width
        return faces if ratio == 1 or wanted > large else search(max(smallest, wanted))


def _are_rivals(best: Proposal, other: Proposal) -> bool:
    near = abs(other.pose.shift - best.pose.shift) < 0.6 * max(best.pose.scale, other.pose.scale)
    return near and other.fitness > min(best.fitness - 1, 2 * best.fitness - 8)
