"""Deciding who is in a photo, a burst, a clip or a camera's frames."""

import pickle
from collections.abc import Sequence

from mien_models.detection.detections import FaceQuery
from mien_models.visits.burst import Burst, read_photo
from mien_models.visits.recogniser import Recogniser
from mien_models.visits.stream import FaceInView, News, Stream
from mien_models.visits.visit import Finding
from mien_service.errors import Invalid
from mien_service.inference.jobs import Clip, OpenVisits, Probe, Upload
from mien_service.inference.reports import outline_of
from mien_service.inference.results import IdentifiedFace, Outcome, StreamNews, WatchedFace
from mien_service.inference.uploads import Deadline, Uploads

FACE_THE_CAMERA = "Face the camera."


class ProbeReader:
    def __init__(self, uploads: Uploads, seconds: float) -> None:
        """A burst or a clip may take `seconds`."""
        self._uploads = uploads
        self._seconds = seconds

    def read(self, probe: Probe, ratio: float, recogniser: Recogniser) -> list[IdentifiedFace]:
        """At least one face: the one that is meant comes first."""
        if isinstance(probe, Clip):
            findings = self._clip(probe, ratio, recogniser)
        elif isinstance(probe, Upload):
            with self._uploads.photo(probe) as photo:
                findings = read_photo(photo, query_of(probe, ratio), recogniser)
        else:
            findings = self._photos(probe, ratio, recogniser)
        return list(map(identified, findings))

    def _clip(self, clip: Clip, ratio: float, recogniser: Recogniser) -> list[Finding]:
        burst = Burst(recogniser, query_of(clip, ratio))
        with self._uploads.clip(clip, Deadline(self._seconds)) as frames:
            for each in frames:
                burst.add_frame(each, each.frame.time)
        if findings := burst.findings():
            return findings
        raise Invalid("no_face", f"{clip.name}: No face was found.")

    def _photos(
        self, uploads: Sequence[Upload], ratio: float, recogniser: Recogniser
    ) -> list[Finding]:
        burst, deadline = Burst(recogniser, query_of(uploads[0], ratio)), Deadline(self._seconds)
        faceless = []
        for upload in uploads:
            try:
                with self._uploads.photo(upload) as photo:
                    deadline.check()
                    burst.add_photo(photo)
            except Invalid as error:
                if error.code != "no_face":
                    raise
                faceless.append(error)
        if findings := burst.findings():
            return findings
        raise faceless[0]


def query_of(upload: Upload, ratio: float = 1) -> FaceQuery:
    return FaceQuery(upload.hint, upload.min_face, ratio)


def stream_of(visits: OpenVisits) -> Stream:
    """The state was made by a worker and kept by the HTTP process: no client ever holds it."""
    if not visits.state:
        return Stream(visits.min_face, visits.count, visits.zone)
    stream: Stream = pickle.loads(visits.state)
    return stream


def news_of(stream: Stream, news: News) -> StreamNews:
    return StreamNews(
        state=pickle.dumps(stream),
        count=stream.tracker.numbered,
        faces=list(map(_watched, news.faces)),
        admitted={visit: identified(finding) for visit, finding in news.admitted.items()},
        refused=list(map(identified, news.refused.values())),
        tried=news.tries,
    )


def _watched(face: FaceInView) -> WatchedFace:
    return WatchedFace(face.visit, face.box, face.settled, _outcome_of(face.finding), face.prompt)


def identified(finding: Finding) -> IdentifiedFace:
    outcome, failed = _outcome_of(finding), finding.failed_try
    face = outline_of(finding.face, outcome.liveness)
    log_odds = failed.log_odds if failed else None
    return IdentifiedFace(face, outcome, finding.verdict.ranking, finding.threshold, log_odds)


def _outcome_of(finding: Finding) -> Outcome:
    decision, checked = finding.verdict.decision, finding.liveness
    if finding.admitted:
        return Outcome("match", finding.admitted, checked.liveness if checked else None)
    if checked:
        # A visit can end before it has had enough frames to be believed.
        liveness = "unsure" if checked.liveness == "live" else checked.liveness
        return Outcome("unknown", None, liveness, liveness or "unchecked", checked.advice)
    if decision == "ambiguous":
        return Outcome(decision, reason="several_close", advice=finding.flaw)
    if finding.flaw or decision == "match":
        return Outcome("unknown", reason="poor_photo", advice=finding.flaw or FACE_THE_CAMERA)
    return Outcome(decision, reason="no_one_close")
