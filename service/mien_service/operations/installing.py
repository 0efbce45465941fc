"""From an empty database to hybrid with its liveness check, while the service answers."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from mien_models.arrays import Arrays
from mien_models.bundle.archive import read_shipped
from mien_models.bundle.card import Card
from mien_models.bundle.kinds import Kind
from mien_models.errors import ModelError
from mien_service.errors import Conflict, MienError
from mien_service.operations.building import Abandoned, build, gather, reporting
from mien_service.operations.call import Call
from mien_service.operations.models import notice_of
from mien_service.runtime.logs import facts, log
from mien_service.service import Service
from mien_service.storage import installations, registry, versions
from mien_service.storage.installations import DEFAULT
from mien_service.storage.matrices import Matrices
from mien_service.storage.tables import now
from mien_service.storage.versions import StoredVersion

SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=10)
"""Between attempts. It doubles after each one that brought nothing."""
WOULD_LOSE = (
    "can read no photo of some people, so Mien has not switched to it. `mien models list` names "
    "them. Enrol another photo of each, or erase them."
)


class Installer:
    """The database says what is left to do, so any replica can take over after any stop.

    Each attempt makes the best version that the networks at hand allow, and switches to it as an
    operator would. An operator who chooses a version ends the attempts.
    """

    def __init__(self, service: Service) -> None:
        self._service, self._call = service, Call.local(service)
        self._is_local = service.settings.offline or service.settings.weights_dir is not None
        self._pause, self._most_received = SHORTEST_PAUSE, 0
        self._is_new, self._is_over = True, False

    def start(self) -> None:
        """See that some version answers. What needs no download is installed before it returns."""
        service = self._service
        if registry.answering(service.cache.refresh().versions) is None:
            self._install_first()
            if self._is_local:
                self.step()
        active = registry.find(service.cache.current().versions, "active")
        with service.database.read() as connection:
            if notice := notice_of(active, installations.find(connection, DEFAULT)):
                log.warning(notice, extra=facts(model=active.name))

    def step(self) -> None:
        best = None if self._is_over else self._take_turn()
        self._is_new = False
        if best is None:
            return
        try:
            failure = None if _is_complete(best.card) else self._improve(best.card)
            self._switch()
        except Abandoned:
            return
        except (MienError, ModelError, OSError) as error:
            failure = error
        if failure:
            self._wait(str(failure))

    def _install_first(self) -> None:
        model = _prepared(read_shipped("flexible"))
        with self._service.write() as connection:
            if registry.answering(versions.every(connection)):
                return  # Another replica came first.
            version = self._add(connection, model)
            registry.want_active(connection, version)
            registry.settle(connection, version.name)
            installations.add(connection, DEFAULT, version.name)

    def _take_turn(self) -> StoredVersion | None:
        """The best version so far, if it is for this replica to go on from there now."""
        with self._service.database.read() as connection:
            if self._due(connection) is None:
                return None
        with self._service.database.write() as connection:
            if best := self._due(connection):
                installations.change(
                    connection, DEFAULT, holder=self._service.id, stage="downloading"
                )
            return best

    def _due(self, connection: sa.Connection) -> StoredVersion | None:
        installation = installations.find(connection, DEFAULT)
        self._is_over = installation is None
        known = versions.every(connection)
        # An upgrade comes first: until it is done, nobody can tell who would be lost.
        if installation is None or not any(
            v.state == "active" and v.runnable for v in known.values()
        ):
            return None
        best = registry.find(known, installation.version or "active")
        # A restart may have brought other settings, so it does not sit out the last one's pause.
        restarted = self._is_new and installation.holder != self._service.id
        is_due = (
            _is_installed(best)
            or installations.is_turn_of(installation, self._service.id)
            or (restarted and installation.stage == "waiting")
        )
        return best if is_due and best.state != "activating" else None

    def _improve(self, best: Card) -> Exception | None:
        """Add a better version if one can be made. Returns why it is not the complete one."""
        with reporting(self._service, DEFAULT) as reporter:
            gathered = gather(self._service.settings, "hybrid", None, reporter.on_progress)
            if reporter.status.received > self._most_received:
                self._pause, self._most_received = SHORTEST_PAUSE, reporter.status.received
            kind: Kind = "hybrid" if gathered.embedder else "flexible"
            if (kind == "hybrid", gathered.liveness) > (best.kind == "hybrid", best.liveness):
                log.info("Building a model version from the networks.", extra=facts(kind=kind))
                reporter.status.stage = "building"
                model = _prepared(build(kind, gathered))
                with self._service.write() as connection:
                    if installations.find(connection, DEFAULT) is None:
                        raise Abandoned
                    name = self._add(connection, model).name
                    installations.change(connection, DEFAULT, version=name, failure=None)
        return gathered.failure

    def _switch(self) -> None:
        """To the best version so far, unless anybody would be lost."""
        with self._service.write() as connection:
            installation = installations.find(connection, DEFAULT)
            if installation is None:
                raise Abandoned
            best = registry.find(versions.every(connection), installation.version or "active")
            if best.state != "active":
                if registry.losses(connection, best.name):
                    raise Conflict("would_lose_subjects", f"{best.name} {WOULD_LOSE}")
                registry.want_active(connection, best)
                registry.settle(connection, best.name)
                self._call.record(connection, "model.activate", [best.name])
                due = self._next_attempt()  # In case the switch fails.
                installations.change(connection, DEFAULT, stage="switching", due_at=due)
            if _is_installed(versions.every(connection)[best.name]):
                installations.remove(connection, DEFAULT)
                log.info("The hybrid model is installed.", extra=facts(model=best.name))

    def _wait(self, failure: str) -> None:
        due = now() + LONGEST_PAUSE if self._is_local else self._next_attempt()
        with self._service.database.write() as connection:
            installations.change(connection, DEFAULT, stage="waiting", failure=failure, due_at=due)
        log.warning(failure, extra=facts(next_attempt=due.isoformat(timespec="seconds")))

    def _next_attempt(self) -> datetime:
        pause, self._pause = self._pause, min(2 * self._pause, LONGEST_PAUSE)
        return now() + pause

    def _add(self, connection: sa.Connection, model: tuple[Card, Matrices]) -> StoredVersion:
        version = registry.register(connection, *model)
        self._call.record(connection, "model.add", [version.name])
        return version


def _prepared(arrays: Arrays) -> tuple[Card, Matrices]:
    return Card.from_arrays(arrays), Matrices(arrays)


def _is_complete(card: Card) -> bool:
    return card.kind == "hybrid" and card.liveness


def _is_installed(version: StoredVersion) -> bool:
    return version.state == "active" and _is_complete(version.card)
