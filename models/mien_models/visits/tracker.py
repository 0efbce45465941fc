"""Who is where in a run of frames, and which frames are worth describing.

Most frames are only decoded small and correlated with the one before. The others are key frames,
in which faces are detected, and those that are new, changed or due are described.
"""

import math
from dataclasses import dataclass

from mien_models.detection.detections import Detections, FaceQuery
from mien_models.detection.detector import SMALLEST, sought
from mien_models.imaging.photo import Photo
from mien_models.visits.frames import FrameReader
from mien_models.visits.recogniser import Observation, Recogniser
from mien_models.visits.track import Track
from mien_models.visits.visit import Visit, assign

MAX_IN_VIEW = 8
MAX_OPEN = 2 * MAX_IN_VIEW
SMALL = 1 / 32
"""Of the longer side: the narrowest face that is followed by default."""
NEAR = 0.5
"""In face widths: how far a detection may lie from a track that was followed to this frame."""
GROWN = 1.25
"""A face that is this much wider than when it was last described is described again."""

# In seconds.
LEAST_STEP = 0.05
"""Frames count as at least this far apart, so that a file sent at once is read as a camera is."""
LONGEST_STEP = 60
ABSENCE = 2
SCAN_EVERY = 0.39
SMALL_SCAN_EVERY = {False: 0.49, True: 1.99}
"""By whether anybody is in view."""
CONFIRM_EVERY = 1.99
LONGEST_PAUSE = {True: 0.29, False: 0.79}
"""Between descriptions of an unnamed face, by whether the last one resembled a subject."""


@dataclass(eq=False)
class Followed:
    number: int
    visit: Visit
    track: Track
    began: float
    last_seen: float = 0
    in_view: bool = True
    due: float = 0
    """When it is to be described next."""
    described_width: float = 0
    summed_width: float = 0
    replaces_named: bool = False
    """It began where an admitted face was, so it may be that person turning away."""


Described = list[tuple[Followed, Observation]]


class Tracker:
    """It can be pickled between frames, so any worker can go on with it."""

    def __init__(self, frames: int, min_face: float | None = None, numbered: int = 0) -> None:
        self.followed: list[Followed] = []
        self.numbered = numbered
        self.now = 0.0
        self._frames = frames
        self._min_face = min_face
        self._given = math.inf
        self._scanned = self._small_scanned = -math.inf

    def advance(self, seconds: float) -> None:
        """To the time of the next frame, on any clock."""
        self.now += min(max(seconds - self._given, LEAST_STEP), LONGEST_STEP)
        self._given = seconds

    def add_frame(self, photo: Photo, recogniser: Recogniser) -> Described:
        frame = FrameReader(photo, recogniser.pipeline)
        present = [each for each in self.followed if each.in_view]
        due = [each for each in present if self.now >= each.due]
        scheduled = due or not present or self.now >= self._scanned + SCAN_EVERY
        # One decoding then serves every step.
        if due:
            frame.for_description(min(each.track.width for each in due))
        elif scheduled:
            frame.for_search(sought(frame.longer, None))
        changed = [each for each in present if not each.track.follow(frame)]
        described = []
        if scheduled or changed:
            described = self._key_frame(frame, present, changed, recogniser)
        for each in self.followed:
            if each.in_view:
                each.last_seen = self.now
                each.summed_width += each.track.width
        return described

    def add_still(self, photo: Photo, query: FaceQuery, recogniser: Recogniser) -> None:
        """A photo that need not resemble the one before. It is searched as a single photo is."""
        found = recogniser.pipeline.detect(photo, query)
        seen = [recogniser.observe(found, face) for face in found.faces[:MAX_IN_VIEW]]
        frame = FrameReader(photo, recogniser.pipeline)
        for each in self.followed:
            each.in_view = False
        for each, _ in self._associate(frame, seen, recogniser, anywhere=len(seen) == 1):
            each.summed_width += each.track.width

    def pop_ended(self) -> list[Followed]:
        """Those who have been away for long, and the longest away if there are too many."""
        absent = sorted(
            (each for each in self.followed if not each.in_view), key=lambda each: each.last_seen
        )
        expired = sum(self.now > each.last_seen + ABSENCE for each in absent)
        ended = absent[: max(expired, len(self.followed) - MAX_OPEN)]
        self.followed = [each for each in self.followed if each not in ended]
        return ended

    def _key_frame(
        self,
        frame: FrameReader,
        present: list[Followed],
        changed: list[Followed],
        recogniser: Recogniser,
    ) -> Described:
        wanted, unplaced = [], list(present)
        for found in self._detect(frame, present):
            face = found.in_photo(found.faces[0])
            near = [each for each in unplaced if each.track.distance(face) < NEAR]
            if len(near) == 1 and near[0] not in changed and not self._is_due(near[0], face.width):
                near[0].track.place(frame, face)
                unplaced.remove(near[0])
            else:
                wanted.append(frame.in_detail(found))
        for each in unplaced:
            each.in_view = False
        seen = [recogniser.observe(found, found.faces[0]) for found in wanted]
        return self._associate(frame, seen, recogniser)

    def _detect(self, frame: FrameReader, present: list[Followed]) -> list[Detections]:
        """Small faces cost most of a scan, so they are sought seldom, and then by their tracks."""
        smallest = self._min_face or max(SMALLEST, SMALL * frame.longer)
        self._scanned = self.now
        if self.now >= self._small_scanned + SMALL_SCAN_EVERY[bool(present)]:
            self._small_scanned = self.now
        else:
            smallest = max(smallest, sought(frame.longer, None))
        found = frame.scan(smallest)
        for track in (each.track for each in present):
            faces = [each.in_photo(each.faces[0]) for each in found]
            if all(track.distance(face) >= NEAR for face in faces):
                found += [
                    each
                    for each in frame.at(track.centre, track.width)
                    if not any(map(each.in_photo(each.faces[0]).overlaps, faces))
                ]
        return sorted(found, key=lambda each: -each.faces[0].width * each.to_photo.scale)[
            :MAX_IN_VIEW
        ]

    def _is_due(self, each: Followed, width: float) -> bool:
        grown = not each.visit.admitted and width >= GROWN * each.described_width
        return self.now >= each.due or grown

    def _associate(
        self,
        frame: FrameReader,
        seen: list[Observation],
        recogniser: Recogniser,
        anywhere: bool = False,
    ) -> Described:
        """By who the faces are. Where they are only lowers the bar for a visit without a name."""

        def in_place(each: Followed, one: Observation) -> bool:
            return anywhere or each.track.distance(one.face) < 2 * NEAR

        free = [each for each in self.followed if not each.in_view]
        affinities = (
            (each.visit.affinity(one, in_place(each, one), recogniser), index, each)
            for index, one in enumerate(seen)
            for each in free
        )
        described = []
        for one, each in zip(seen, assign(affinities, len(seen)), strict=True):
            if each is None:
                self.numbered += 1
                each = Followed(
                    self.numbered, Visit(self._frames), Track(frame, one.face), self.now
                )
                each.replaces_named = any(o.visit.admitted and in_place(o, one) for o in free)
                self.followed.append(each)
            else:
                each.track.place(frame, one.face)
            if not each.visit.admitted:
                each.visit.add(one, recogniser)
            each.in_view, each.described_width = True, one.face.width
            each.due = self.now + _pause(each.visit, one)
            described.append((each, one))
        return described


def _pause(visit: Visit, seen: Observation) -> float:
    """The first frames are all described, and later ones ever more seldom."""
    if visit.admitted:
        return CONFIRM_EVERY
    return min(0.1 * (visit.observations - 2.1), LONGEST_PAUSE[seen.supports is not None])
