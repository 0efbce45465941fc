"""Deciding visits while their frames keep coming."""

from dataclasses import dataclass, field, replace

from mien_models.imaging.photo import Photo
from mien_models.visits.recogniser import Observation, Recogniser
from mien_models.visits.tracker import CONFIRM_EVERY, Followed, Tracker
from mien_models.visits.visit import Finding

FUSED_FRAMES = 8
SETTLED = 2
"""Observations after which a face that matches nobody is called unknown."""
PATIENCE = 10
"""Seconds after which an unnamed visit is reported, though it has not ended."""


@dataclass(frozen=True)
class FaceInView:
    visit: int
    box: tuple[int, int, int, int]
    finding: Finding
    settled: bool


@dataclass
class News:
    """A visit is admitted once at most, and refused once at most."""

    faces: list[FaceInView] = field(default_factory=list)
    admitted: dict[int, Finding] = field(default_factory=dict)
    refused: dict[int, Finding] = field(default_factory=dict)


class Door:
    """One camera's open visits. It can be pickled between frames."""

    def __init__(self, min_face: float | None = None, numbered: int = 0) -> None:
        """Visits are numbered on from `numbered`."""
        self.tracker = Tracker(FUSED_FRAMES, min_face, numbered)
        self._findings: dict[int, Finding] = {}
        self._reported: set[int] = set()

    def add_frame(self, photo: Photo, seconds: float, recogniser: Recogniser) -> News:
        news, tracker = News(), self.tracker
        tracker.advance(seconds)
        self._close(tracker.pop_ended(), news)
        for each, seen in tracker.add_frame(photo, recogniser):
            if not each.visit.admitted:
                self._decide(each, seen, recogniser, news)
        for each in tracker.followed:
            if each.in_view:
                finding = self._findings[each.number]
                settled = bool(each.visit.admitted) or each.visit.observations >= SETTLED
                news.faces.append(FaceInView(each.number, each.track.box, finding, settled))
                if tracker.now > each.began + PATIENCE:
                    self._refuse(each, news)
        return news

    def drop_withdrawn(self, recogniser: Recogniser) -> None:
        """Call it when the subjects have changed. Those who stay in view begin new visits."""
        tracker = self.tracker
        withdrawn = [each for each in tracker.followed if each.visit.is_withdrawn(recogniser)]
        self._close(withdrawn, News())
        tracker.followed = [each for each in tracker.followed if each not in withdrawn]

    def end(self) -> News:
        news = News()
        self._close(self.tracker.followed, news)
        self.tracker.followed = []
        return news

    def _decide(
        self, each: Followed, seen: Observation, recogniser: Recogniser, news: News
    ) -> None:
        # Test k spends 1 / (k (k + 1)) of `max_fpir`. However many there are, that sums to 1.
        tests = each.visit.observations
        finding = each.visit.finding(recogniser, share=1 / (tests * (tests + 1)))
        if (subject := finding.admitted) and not (
            subject.subject_id == seen.supports  # Or else whoever is there now may be another.
            and each.visit.is_convincing(recogniser)
        ):
            finding = replace(finding, admitted=None)
        self._findings[each.number] = finding
        if not finding.admitted:
            return
        each.visit.admit(finding.admitted)
        each.due = self.tracker.now + CONFIRM_EVERY
        for other in self.tracker.followed:
            earlier = None if other.in_view else other.visit.admitted
            if earlier and earlier.subject_id == finding.admitted.subject_id:
                # Poor frames had parted them from their own visit.
                del self._findings[each.number]
                each.number = other.number
                self.tracker.followed.remove(other)
                return
        news.admitted[each.number] = finding

    def _close(self, ended: list[Followed], news: News) -> None:
        for each in ended:
            self._refuse(each, news)
            del self._findings[each.number]
            self._reported.discard(each.number)

    def _refuse(self, each: Followed, news: News) -> None:
        """Not for a glimpse, which may be no face at all, nor for a member who turns to go."""
        visit, finding = each.visit, self._findings[each.number]
        glimpse = visit.observations == 1 or each.replaces_named
        if visit.admitted or each.number in self._reported or (glimpse and not visit.was_clear):
            return
        self._reported.add(each.number)
        news.refused[each.number] = finding
