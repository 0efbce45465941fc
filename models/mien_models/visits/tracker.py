"""Who is where in a run of frames, and which frames are worth describing.

Most frames are only decoded small and correlated with the one before. The others are key frames,
in which faces are detected, and those that are new, changed or due are described.
"""

import math
from dataclasses import dataclass

from mien_models.detection.detections import Detections, FaceQuery
from mien_models.imaging.photo import Photo
from mien_models.landmarks.face import Face
from mien_models.visits.frames import FrameReader, centre_of, face_of
from mien_models.visits.recogniser import Observation, Recogniser
from mien_models.visits.scan_schedule import ScanSchedule
from mien_models.visits.timing import Timing
from mien_models.visits.track import Track
from mien_models.visits.visit import Visit, assign

MAX_IN_VIEW = 8
MAX_OPEN = 2 * MAX_IN_VIEW
NEAR = 0.5
"""In face widths: how far a detection may lie from a track that was followed to this frame."""
GROWN = 1.25
"""A face that is this much wider than when it was last described is described again."""
CLEAR = 0.9
"""The quality of a face that could not be seen better."""

Zone = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the frame."""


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

    def __init__(
        self,
        frames: int,
        min_face: float | None = None,
        numbered: int = 0,
        zone: Zone | None = None,
        timing: Timing | None = None,
    ) -> None:
        """A face whose centre is outside the `zone` is not followed."""
        self.timing = timing or Timing()
        self.followed: list[Followed] = []
        self.numbered = numbered
        self.now = 0.0
        self._frames = frames
        self._schedule = ScanSchedule(min_face, self.timing)
        self._zone = zone
        self._given = math.inf

    @property
    def present(self) -> list[Followed]:
        return [each for each in self.followed if each.in_view]

    def advance(self, seconds: float) -> None:
        """To the time of the next frame, on any clock."""
        self.now += min(
            max(seconds - self._given, self.timing.least_step), self.timing.longest_step
        )
        self._given = seconds

    def add_frame(self, photo: Photo, recogniser: Recogniser) -> Described:
        frame = FrameReader(photo, recogniser.pipeline)
        present = self.present
        due = [each for each in present if self.now + self.timing.jitter >= each.due]
        if due:  # One decoding then serves every step.
            frame.for_description(min(each.track.width for each in due))
        doubted = [each for each in present if not self._follows(frame, each) or each in due]
        scan = self._schedule.is_due(frame, self.now, [each.track for each in present])
        described = self._key_frame(frame, doubted, scan, recogniser) if scan or doubted else []
        for each in self.present:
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
        expired = sum(self.now > each.last_seen + self.timing.absence for each in absent)
        ended = absent[: max(expired, len(self.followed) - MAX_OPEN)]
        self.followed = [each for each in self.followed if each not in ended]
        return ended

    def _follows(self, frame: FrameReader, each: Followed) -> bool:
        return each.track.follow(frame) and self._is_in_zone(frame, each.track.centre)

    def _is_in_zone(self, frame: FrameReader, centre: complex) -> bool:
        if self._zone is None:
            return True
        left, top, right, bottom = self._zone
        x, y = centre.real / frame.width, centre.imag / frame.height
        return left <= x <= right and top <= y <= bottom

    def _key_frame(
        self, frame: FrameReader, doubted: list[Followed], scan: bool, recogniser: Recogniser
    ) -> Described:
        """A face that is not at its track may have moved further, so the frame is then scanned."""
        found = [] if scan else _at_tracks(frame, doubted, [])
        if scan := scan or len(found) < len(doubted):
            scanned = frame.scan(self._schedule.min_face(frame, self.now, bool(self.present)))
            found = _at_tracks(frame, self.present, scanned)
        found = [one for one in found if self._is_in_zone(frame, centre_of(face_of(one)))]
        wanted, unplaced = [], self.present if scan else list(doubted)
        for one in found[:MAX_IN_VIEW]:
            face = face_of(one)
            near = [each for each in self.present if each.track.distance(face) < NEAR]
            if len(near) == 1 and near[0] not in doubted and not _has_grown(near[0], face):
                near[0].track.place(frame, face)
                unplaced = [each for each in unplaced if each is not near[0]]
            else:
                wanted.append(frame.in_detail(one))
                unplaced += near
        for each in unplaced:
            each.in_view = False
        seen = [recogniser.observe(one, one.faces[0]) for one in wanted]
        described = self._associate(frame, seen, recogniser)
        if scan:
            self._schedule.note_scan(frame, self.now, [each.track for each in self.present])
        return described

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
            each.visit.add(one, recogniser, self.now)
            each.in_view, each.described_width = True, one.face.width
            each.due = self.now + self._pause(each.visit, one)
            described.append((each, one))
        return described

    def _pause(self, visit: Visit, seen: Observation) -> float:
        """The first frames are all described, and later ones ever more seldom."""
        timing = self.timing
        if visit.proof.prompt:
            return 0
        if visit.admitted:
            is_slipping = visit.proof.evidence(visit.admitted.subject_id).is_slipping
            return timing.describe_promising if is_slipping else timing.describe_named
        if seen.supports is not None:
            return timing.describe_promising * min((visit.observations - 2) / 3, 1)
        longest = timing.describe_clear if seen.quality >= CLEAR else timing.describe_imperfect
        return longest * min((visit.observations - 1) / 2, 1)


def _at_tracks(
    frame: FrameReader, followed: list[Followed], found: list[Detections]
) -> list[Detections]:
    """The faces that were found, and those at the tracks where none was. Largest first."""
    found = list(found)
    for track in (each.track for each in followed):
        known = list(map(face_of, found))
        if all(track.distance(face) >= NEAR for face in known):
            there = frame.at(track.centre, track.width)
            found += [one for one in there if not any(map(face_of(one).overlaps, known))]
    return sorted(found, key=lambda one: -face_of(one).width)


def _has_grown(each: Followed, face: Face) -> bool:
    return not each.visit.admitted and face.width >= GROWN * each.described_width
