"""Deriving a version's templates from the stored crops."""

import time

from mien_service.errors import Invalid
from mien_service.inference.jobs import Derive
from mien_service.runtime.logs import facts, log
from mien_service.service import Service
from mien_service.storage import changes, faces, registry, templates, versions
from mien_service.storage.faces import Crop
from mien_service.storage.templates import StoredTemplate
from mien_service.storage.versions import StoredVersion
from mien_service.workers.worker import Worker

BATCH = 100
BATCH_SECONDS = 1
"""Well inside a lease."""


def derive(worker: Worker, crop: Crop | None) -> StoredTemplate | None:
    """None if the version cannot read the crop."""
    try:
        return None if crop is None else worker.run(Derive.of(crop))
    except Invalid:
        return None


class Deriver:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._reached: dict[str, str] = {}

    def step(self, version: StoredVersion) -> bool:
        """One batch, unless the version's worker is not ready."""
        with self._service.workers.using(version) as worker:
            if worker.ready:
                self._advance(worker)
            elif worker.fault and worker.fault.code != "database_unavailable":
                abandon(self._service, version.name)
            return worker.ready

    def _advance(self, worker: Worker) -> None:
        name, database = worker.version.name, self._service.database
        with database.read() as connection:
            face_ids = templates.underived(connection, name, self._reached.pop(name, ""), BATCH)
        if not face_ids:
            with self._service.write() as connection:
                registry.settle(connection, name)
            return
        made: dict[str, StoredTemplate | None] = {}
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


def abandon(service: Service, name: str) -> None:
    """Give up a version that cannot run, as long as another one answers."""
    with service.write() as connection:
        known = versions.every(connection)
        if versions.in_state(known, "active") and known[name].state not in ("active", "retired"):
            versions.change(connection, name, state="standby", pinned=False)
            log.error("A version was given up, because it cannot run.", extra=facts(model=name))
