"""Who is at this camera?"""

from dataclasses import replace

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
from mien_service.inference.jobs import EndVisits, OpenVisits, Upload, Watch
from mien_service.inference.results import DoorNews, WatchedFace
from mien_service.operations.call import Call
from mien_service.operations.doors import DoorLog
from mien_service.operations.probes import liveness_of, max_fpir_of
from mien_service.schemas.watch import ArrivalMessage, FollowedFace, FrameMessage, WatchQuery
from mien_service.workers.worker import Worker


class Watcher:
    """One connection. Its open visits go with each job, so they outlive a worker.

    Each step takes the call anew, because the key's settings may have changed.
    """

    def __init__(self, call: Call, query: WatchQuery) -> None:
        self._query = query
        self._collection = call.collection(query.collection)
        max_fpir_of(query.max_fpir, call.service.cache.current().settings_of(self._collection))
        self._visits = OpenVisits(min_face=query.min_face)
        self._log: DoorLog | None = None
        """That of the last frame."""
        self._version = ""

    @property
    def has_visits(self) -> bool:
        return bool(self._visits.state)

    def add_frame(
        self, call: Call, frame: bytes, seconds: float
    ) -> list[ArrivalMessage | FrameMessage]:
        snapshot, query = call.service.cache.current(), self._query
        max_fpir = min(query.max_fpir or 1, snapshot.settings_of(self._collection).max_fpir)
        with call.worker(None) as worker:
            if worker.version.sha256 != self._version:  # Its templates are not the last one's.
                self._end(worker)
                self._version = worker.version.sha256
            door = query.door or call.key.name
            self._log = log = DoorLog(
                call, self._collection, door, worker.version.name, threshold(max_fpir)
            )
            search = Search(self._collection, max_fpir)
            liveness = liveness_of(call, query.require_live, watching=True)
            upload = Upload("frame", frame)
            news = worker.run(Watch(upload, seconds, self._visits, search, snapshot.head, liveness))
        self._visits = replace(self._visits, state=news.state, count=news.count, head=snapshot.head)
        arrivals = self._settle(news, log)
        return [*arrivals, FrameMessage(faces=list(map(_followed, news.faces)), door=log.door)]

    def end(self, call: Call) -> None:
        if self.has_visits:
            with call.worker(None) as worker:
                self._end(worker)

    def _end(self, worker: Worker) -> None:
        visits, self._visits = self._visits, replace(self._visits, state=b"")
        if visits.state and self._log:
            self._settle(worker.run(EndVisits(visits)), self._log)

    def _settle(self, news: DoorNews, log: DoorLog) -> list[ArrivalMessage]:
        for found in news.refused:
            log.remember(found)
            log.announce(found)
        arrivals = []
        for visit, found in news.admitted.items():
            named = found.outcome.named
            assert named
            receipt = log.arrive(named.subject_id)
            log.remember(found)
            arrivals.append(
                ArrivalMessage(
                    visit=visit,
                    id=receipt.id,
                    subject=named.subject,
                    subject_id=named.subject_id,
                    label=named.label,
                    collection=self._collection,
                    door=log.door,
                    time=receipt.created_at,
                    liveness=found.outcome.liveness,
                    repeat=receipt.repeat,
                    stored=receipt.stored,
                )
            )
        return arrivals


def _followed(face: WatchedFace) -> FollowedFace:
    outcome, named = face.outcome, face.outcome.named
    return FollowedFace(
        visit=face.visit,
        box=face.box,
        state="match" if named else "unknown" if face.settled else "pending",
        subject=named.subject if named else None,
        label=named.label if named else None,
        liveness=outcome.liveness,
        reason=outcome.reason if face.settled else None,
        advice=outcome.advice,
    )
