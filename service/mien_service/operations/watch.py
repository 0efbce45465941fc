"""Who is at this camera?"""

from dataclasses import replace

from mien_models.matching.decision import threshold
from mien_models.matching.search import Search
from mien_service.domain.cameras import CameraFault
from mien_service.inference.jobs import AddFrame, EndStream, OpenVisits, Upload
from mien_service.inference.results import IdentifiedFace, Outcome, StreamNews, WatchedFace
from mien_service.operations.admission import admit
from mien_service.operations.call import Call
from mien_service.operations.door_log import DoorLog
from mien_service.operations.own_doors import door_for_camera, still_open
from mien_service.operations.probes import count_try, liveness_of, max_fpir_of
from mien_service.schemas.watch import ArrivalMessage, FollowedFace, FrameMessage, WatchQuery
from mien_service.workers.worker import Worker

MAX_DENIED = 32
"""More than the visits that can be open at once."""


class Watcher:
    """One connection. Its open visits go with each job, so they outlive a worker.

    Each step takes the call anew, because the key's settings may have changed.
    """

    def __init__(self, call: Call, query: WatchQuery) -> None:
        collection = call.collection(query.collection)
        max_fpir_of(query.max_fpir, call.service.cache.current().settings_of(collection))
        self._query = query
        self._door = door_for_camera(call, collection, query.door)
        self._visits = OpenVisits(min_face=query.min_face, zone=query.zone)
        self._denied: dict[int, IdentifiedFace] = {}
        """The latest visits that were recognised and refused. Each arrives if that changes."""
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
        self._door = door = still_open(call, self._door)
        if not query.recording:
            call.service.cameras.note_picture(door.id)
        max_fpir = min(query.max_fpir or 1, snapshot.settings_of(door.collection).max_fpir)
        with call.worker(None) as worker:
            if worker.version.sha256 != self._version:  # Its templates are not the last one's.
                self._end(worker)
                self._version = worker.version.sha256
            self._log = log = DoorLog(call, door, worker.version.name, threshold(max_fpir))
            search = Search(door.collection, max_fpir)
            liveness = liveness_of(call, query.require_live, watching=True, prompts=query.prompts)
            upload = Upload("frame", frame)
            news = worker.run(
                AddFrame(upload, seconds, self._visits, search, snapshot.head, liveness)
            )
        self._visits = replace(self._visits, state=news.state, count=news.count, head=snapshot.head)
        outcomes = {face.visit: admit(call, door, face.outcome) for face in news.faces}
        faces = [_followed(face, outcomes[face.visit]) for face in news.faces]
        return [*self._settle(news, outcomes, log), FrameMessage(faces=faces, door=door.name)]

    def note_fault(self, call: Call, fault: CameraFault) -> None:
        call.service.cameras.note_fault(still_open(call, self._door).id, fault)

    def end(self, call: Call) -> None:
        if self.has_visits:
            with call.worker(None) as worker:
                self._end(worker)

    def _end(self, worker: Worker) -> None:
        visits, self._visits = self._visits, replace(self._visits, state=b"")
        if visits.state and self._log:
            self._settle(worker.run(EndStream(visits)), {}, self._log)

    def _settle(
        self, news: StreamNews, outcomes: dict[int, Outcome], log: DoorLog
    ) -> list[ArrivalMessage]:
        """`outcomes` are the door's, for the visits in view."""
        for tried in news.tried:
            count_try(log.call, tried)
        refused, arrivals, denied = list(news.refused), [], {}
        for visit, found in (self._denied | news.admitted).items():
            outcome = outcomes.get(visit)
            if outcome and outcome.named:
                arrivals.append(_arrive(visit, replace(found, outcome=outcome), log))
                continue
            denied[visit] = found
            if outcome and visit in news.admitted:
                refused.append(replace(found, outcome=outcome))
        self._denied = dict(list(denied.items())[-MAX_DENIED:])
        for found in refused:
            log.remember(found)
            log.announce(found)
        return arrivals


def _arrive(visit: int, found: IdentifiedFace, log: DoorLog) -> ArrivalMessage:
    named = found.outcome.named
    assert named
    receipt = log.arrive(named.subject_id)
    log.remember(found)
    return ArrivalMessage(
        visit=visit,
        id=receipt.id,
        subject=named.subject,
        subject_id=named.subject_id,
        label=named.label,
        collection=log.door.collection,
        door=log.door.name,
        time=receipt.created_at,
        liveness=found.outcome.liveness,
        repeat=receipt.repeat,
        stored=receipt.stored,
    )


def _followed(face: WatchedFace, outcome: Outcome) -> FollowedFace:
    named = outcome.named
    return FollowedFace(
        visit=face.visit,
        box=face.box,
        state="match" if named else "unknown" if face.settled else "pending",
        subject=named.subject if named else None,
        label=named.label if named else None,
        liveness=outcome.liveness,
        reason=outcome.reason if face.settled else None,
        advice=outcome.advice,
        prompt=face.prompt,
    )
