"""Deciding once, when all the frames are at hand."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from mien_models.detection.detections import Detections, FaceQuery
from mien_models.imaging.photo import Photo
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.numerics.procrustes import Similarity
from mien_models.visits.low_light import NoiseReducer
from mien_models.visits.recogniser import Recogniser
from mien_models.visits.tracker import Followed, Tracker
from mien_models.visits.visit import Finding, Visit

MAX_FRAMES = 50
GROUP_THREADS = 2


def read_photo(photo: Photo, query: FaceQuery, recogniser: Recogniser) -> list[Finding]:
    """Each face is a visit of one frame. Raises `PhotoRefused`."""
    found = recogniser.pipeline.detect(photo, query)

    def finding(face: Face) -> Finding:
        visit = Visit(1)
        visit.add(recogniser.observe(found, face), recogniser)
        return visit.finding(recogniser)

    if len(found.faces) == 1:
        return [finding(found.faces[0])]
    with ThreadPoolExecutor(GROUP_THREADS) as pool:
        return list(pool.map(finding, found.faces))


class Burst:
    """Photos or a clip's frames. Each visit is tested once, so it has the whole of `max_fpir`."""

    def __init__(self, recogniser: Recogniser, query: FaceQuery) -> None:
        self._recogniser = recogniser
        self._query = query
        self._tracker = Tracker(MAX_FRAMES, query.min_face)
        self._noise_reducer = NoiseReducer()
        self._ended: list[Followed] = []

    def add_photo(self, photo: Photo) -> None:
        """Raises `PhotoRefused`."""
        self._ended += self._tracker.pop_ended()
        photo, recogniser = self._prepared(photo)
        self._tracker.add_still(photo, self._query, recogniser)

    def add_frame(self, photo: Photo, seconds: float) -> None:
        self._tracker.advance(seconds)
        self._ended += self._tracker.pop_ended()
        self._tracker.add_frame(*self._prepared(photo))

    def findings(self) -> list[Finding]:
        """The person who is largest for longest comes first, whatever their score."""
        everybody = sorted(self._ended + self._tracker.followed, key=lambda e: -e.summed_width)
        wanted = everybody[:1] if self._query.ratio == 1 else everybody
        return [each.visit.finding(self._recogniser) for each in wanted]

    def _prepared(self, photo: Photo) -> tuple[Photo, Recogniser]:
        if (restored := self._noise_reducer(photo)) is None:
            return photo, self._recogniser
        raw = Detections(Picture(restored.unfiltered), Similarity.reduction(restored.reduction), [])
        return restored, replace(self._recogniser, unfiltered=raw)
