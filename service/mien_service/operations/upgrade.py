"""Deriving a version's templates from the stored crops, while everything else goes on."""

import time

from mien_service.errors import Invalid
from mien_service.inference.jobs import Derive
from mien_service.runtime.logs import facts, log
from mien_service.service import Service
from mien_service.storage import changes, faces, registry, templates, versions
from mien_service.storage.faces import Crop
from mien_service.storage.templates import Description
from mien_service.workers.worker import Worker

BATCH = 100
BATCH_SECONDS = 1
"""Well inside a lease."""


def derive(worker: Worker, crop: Crop | None) -> Description | None:
    """None if the version cannot read the crop."""
    try:
        return None if crop is None else worker.run(Derive.of(crop))
    except Invalid:
        return None


class Upgrader:
    """The database says what is left to do, so any process can take over after any stop."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._reached: dict[str, str] = {}

    def step(self) -> bool:
        """One batch for each pending version that no other process has in hand."""
        service, worked = self._service, False
        for version in service.cache.current().served:
            if not version.pending:
                continue
            with service.database.write() as connection:
                if not versions.take_lease(connection, version.name, service.id):
                    continue
            with service.workers.using(version) as worker:
                if worker.ready:
                    self._advance(worker)
                    worked = True
                elif worker.fault and worker.fault.code != "database_unavailable":
                    self._abandon(worker)
        return worked

    def _advance(self, worker: Worker) -> None:
        name, database = worker.version.name, self._service.database
        with database.read() as connection:
            face_ids = templates.underived(connection, name, self._reached.pop(name, ""), BATCH)
        if not face_ids:
            with self._service.write() as connection:
                registry.settle(connection, name)
            return
        made: dict[str, Description | None] = {}
        deadline = time.monotonic() + BATCH_SECONDS
        for face_id in face_ids:
            with database.read() as connection:
                crop = faces.crop(connection, face_id)
            made[face_id] = derive(worker, crop)
            if time.monotonic() > deadline:
                break
        with self._service.write() as connection:
            owners = templates.owners_of_underived(connection, name, made)
            outcomes = [(owner, face_id, made[face_id]) for face_id, owner in owners.items()]
            templates.add(connection, name, outcomes)
            changes.note_subjects(connection, set(owners.values()), name)
        self._reached[name] = list(made)[-1]

    def _abandon(self, worker: Worker) -> None:
        name = worker.version.name
        log.error("A derivation was given up: its worker cannot start.", extra=facts(model=name))
        with self._service.write() as connection:
            if versions.every(connection)[name].pending:
                versions.change(connection, name, state="standby", pinned=False)
