"""The search of a photo: large upright faces first, then small ones, then turned ones.

Each step is taken only if those before it leave the answer open, and decodes no more pixels than
it needs.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from mien_models.detection.detections import Detections, FaceQuery
from mien_models.detection.detector import SMALLEST, sought
from mien_models.imaging.photo import Photo
from mien_models.imaging.picture import Picture, TurnedPicture
from mien_models.landmarks.face import Face
from mien_models.numerics.procrustes import Similarity

ENOUGH = 0.8
"""The share of the wanted width that saves a second, larger decoding."""
DECODED_WHOLE = 2048
"""Up to this longer side, a reduced decoding saves too little to risk needing a second."""
SMALL = 1 / 64
"""Of the longer side: the narrowest face that is sought by default."""
WELL_FITTED = 1.2
"""Times the width from which it was sought. A narrower face's fit may have started too large."""
THUMBNAIL, SMALLEST_IN_THUMBNAIL = 160, 26
"""A photo that is no longer than the first, and shows no face, is searched from the second."""
SURE_IF_CLEAR, SURE = 10, 20
"""The log-odds from which no other turn is tried: for an uncovered face, and for any."""
CLEAR = 0.8
"""The visible share of an uncovered face. Most fits to upside-down faces have less."""
TURNED_FLOOR, LONE_TURNED_FLOOR = 8, 10
"""The least log-odds of a turned face: in place of a doubtful one, and where there was none."""
TURNED_MARGIN = 1.5
"""By how much its log-odds must pass those of the faces in the photo as it came."""
MAX_ROLL = 60
"""Degrees. A face that is rolled further is better read in a turned picture."""


@dataclass(frozen=True)
class PhotoSearch:
    photo: Photo
    find: Callable[[Picture, FaceQuery], list[Face]]
    face_width: int
    """A JPEG is decoded small, and again larger if a face has fewer pixels than this there."""
    colour: bool
    _pictures: dict[float, Picture] = field(default_factory=dict)

    def __call__(self, query: FaceQuery) -> Detections:
        found = self._at_any_size(query, 0)
        if any(map(_is_sure, found.faces[:1] if query.hint else found.faces)):
            return found
        quarters = self._better_turn(query, found)
        return self._at_any_size(query, quarters) if quarters else found

    def _at_any_size(self, query: FaceQuery, quarters: int) -> Detections:
        def down_to(width: float) -> Detections:
            return self._in_detail(replace(query, min_face=width), quarters)

        first = sought(self._longer, None)
        if query.min_face or (query.hint and query.share == 1):
            return self._in_detail(query, quarters)
        if query.share == 0 and self._smallest < first:
            return down_to(self._smallest)
        found = self._in_detail(query, quarters)
        if not found.faces and self._longer <= THUMBNAIL:
            return down_to(SMALLEST_IN_THUMBNAIL)
        widest = max(_widths(found), default=0)
        share = query.share if widest >= WELL_FITTED * first else min(query.share, 0.5)
        wanted = max(self._smallest, share * widest)
        again = down_to(wanted) if wanted < first else found
        return again if again.faces else found

    def _in_detail(self, query: FaceQuery, quarters: int) -> Detections:
        wanted = ENOUGH * self.face_width
        # Most faces span a sixth of the photo or more.
        reduce = min(sought(self._longer, query.min_face) / SMALLEST, self._longer / 6 / wanted)
        scale = self._scale(reduce if self._longer > DECODED_WHOLE else 1)
        found = self._at(scale, query, quarters)
        if not (found.faces or query.hint):
            return found
        finer = self._scale(min(_widths(found), default=0) / wanted)
        if finer >= scale:
            return found
        again = self._at(finer, query, quarters)
        return again if again.faces else found

    def _better_turn(self, query: FaceQuery, found: Detections) -> int:
        """The quarter turns after which a face is clearly likelier than those found, or 0."""
        # At this width three turns cost less than the upright search did.
        usual = max(sought(self._longer, None), 2 * SMALLEST)
        width = query.min_face or min(max(SMALLEST, self._longer / 8), usual)
        if found.faces:
            width = max(query.min_face or self._smallest, _widths(found)[0] / 2)
        glance = FaceQuery(query.hint, width)
        rivals = found.faces[:1] if query.hint else found.faces
        floor = TURNED_FLOOR if rivals else LONE_TURNED_FLOOR
        best, odds = 0, max(floor, _log_odds(rivals) + TURNED_MARGIN)
        for quarters in (1, 3, 2):
            faces = self._at(min(self._pictures), glance, quarters).faces
            if _log_odds(faces) > odds:
                best, odds = quarters, _log_odds(faces)
        return best

    def _at(self, scale: float, query: FaceQuery, quarters: int) -> Detections:
        if scale not in self._pictures:
            self._pictures[scale] = Picture(self.photo.decode(int(scale), self.colour)[0])
        picture, to_photo = self._pictures[scale], Similarity.reduction(scale)
        if quarters:
            picture = TurnedPicture(picture, quarters)
            to_photo @= picture.to_original
        faces = self.find(picture, query.moved(to_photo.inverse(), picture))
        return Detections(picture, to_photo, faces)

    def _scale(self, reduce: float) -> float:
        return self.photo.scale(int(reduce) if self.photo.is_jpeg else 1)

    @property
    def _longer(self) -> int:
        return max(self.photo.width, self.photo.height)

    @property
    def _smallest(self) -> float:
        return max(SMALLEST, SMALL * self._longer)


def _widths(found: Detections) -> list[float]:
    """In the photo's pixels."""
    return [face.width * found.to_photo.scale for face in found.faces]


def _is_sure(face: Face) -> bool:
    return _log_odds([face]) >= (SURE_IF_CLEAR if face.visible.mean() >= CLEAR else SURE)


def _log_odds(faces: list[Face]) -> float:
    """Of the likeliest upright face."""
    return max((face.log_odds for face in faces if abs(face.roll) <= MAX_ROLL), default=-np.inf)
