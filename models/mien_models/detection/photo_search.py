"""The search of a photo: large upright faces first, then small ones, then turned ones.

Each step is taken only if those before it leave the answer open, and decodes no more pixels than
it needs.
"""

from dataclasses import dataclass, replace

import numpy as np

from mien_models.detection.detections import Detections, FaceQuery
from mien_models.detection.detector import SMALLEST, sought
from mien_models.detection.photo_reader import ENOUGH, PhotoReader
from mien_models.landmarks.face import Face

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
    photo: PhotoReader
    face_width: int
    """A JPEG is decoded small, and again larger if a face has fewer pixels than this there."""
    colour: bool

    def __call__(self, query: FaceQuery) -> Detections:
        found = self._at_any_size(query, 0)
        if any(map(_is_sure, found.faces[:1] if query.hint else found.faces)):
            return found
        quarters = self._better_turn(query, found)
        return self._at_any_size(query, quarters) if quarters else found

    def _at_any_size(self, query: FaceQuery, quarters: int) -> Detections:
        def down_to(width: float) -> Detections:
            return self._in_detail(replace(query, min_face=width), quarters)

        first = sought(self.photo.longer, None)
        if query.min_face or (query.hint and query.ratio == 1):
            return self._in_detail(query, quarters)
        if query.ratio == 0 and self._smallest < first:
            return down_to(self._smallest)
        found = self._in_detail(query, quarters)
        if not found.faces and self.photo.longer <= THUMBNAIL:
            return down_to(SMALLEST_IN_THUMBNAIL)
        widest = max(_widths(found), default=0)
        ratio = query.ratio if widest >= WELL_FITTED * first else min(query.ratio, 0.5)
        wanted = max(self._smallest, ratio * widest)
        again = down_to(wanted) if wanted < first else found
        return again if again.faces else found

    def _in_detail(self, query: FaceQuery, quarters: int) -> Detections:
        wanted, longer = ENOUGH * self.face_width, self.photo.longer
        # Most faces span a sixth of the photo or more.
        reduce = min(sought(longer, query.min_face) / SMALLEST, longer / 6 / wanted)
        found = self._at(reduce if longer > DECODED_WHOLE else 1, query, quarters)
        if not (found.faces or query.hint):
            return found
        finer = self.photo.decode(min(_widths(found), default=0) / wanted, self.colour)
        if finer.to_photo.scale >= found.to_photo.scale:
            return found
        again = self.photo.search(finer, query, quarters)
        return again if again.faces else found

    def _better_turn(self, query: FaceQuery, found: Detections) -> int:
        """The quarter turns after which a face is clearly likelier than those found, or 0."""
        # At this width three turns cost less than the upright search did.
        usual = max(sought(self.photo.longer, None), 2 * SMALLEST)
        width = query.min_face or min(max(SMALLEST, self.photo.longer / 8), usual)
        if found.faces:
            width = max(query.min_face or self._smallest, _widths(found)[0] / 2)
        glance = FaceQuery(query.hint, width)
        rivals = found.faces[:1] if query.hint else found.faces
        floor = TURNED_FLOOR if rivals else LONE_TURNED_FLOOR
        best, odds = 0, max(floor, _log_odds(rivals) + TURNED_MARGIN)
        for quarters in (1, 3, 2):
            faces = self._at(found.to_photo.scale, glance, quarters).faces
            if _log_odds(faces) > odds:
                best, odds = quarters, _log_odds(faces)
        return best

    def _at(self, reduce: float, query: FaceQuery, quarters: int) -> Detections:
        return self.photo.search(self.photo.decode(reduce, self.colour), query, quarters)

    @property
    def _smallest(self) -> float:
        return max(SMALLEST, SMALL * self.photo.longer)


def _widths(found: Detections) -> list[float]:
    """In the photo's pixels."""
    return [face.width * found.to_photo.scale for face in found.faces]


def _is_sure(face: Face) -> bool:
    return _log_odds([face]) >= (SURE_IF_CLEAR if face.visible.mean() >= CLEAR else SURE)


def _log_odds(faces: list[Face]) -> float:
    """Of the likeliest upright face."""
    return max((face.log_odds for face in faces if abs(face.roll) <= MAX_ROLL), default=-np.inf)
