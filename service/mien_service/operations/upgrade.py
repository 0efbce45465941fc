"""Bringing the versions that are wanted up to date, while everything else goes on."""

from mien_models.bundle.card import Card
from mien_models.errors import ModelError
from mien_service.errors import Unavailable
from mien_service.operations.call import Call
from mien_service.operations.derivation import Deriver, abandon
from mien_service.service import Service
from mien_service.storage import matrices, registry, templates, versions
from mien_service.storage.versions import StoredVersion
from mien_service.workers import subprocess_tasks

BATCH = 500


class Upgrader:
    """The database says what is left to do, so any process can take over after any stop."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._deriver = Deriver(service)
        self._failures: set[str] = set()
        """The hashes of the matrices that have no successor."""

    def step(self) -> bool:
        """Some work on a version that no other process has taken. False if there is none."""
        wanted = [each for each in self._service.cache.current().versions.values() if each.wanted]
        # Nobody is identified until the version that answers is ready, so that one comes first.
        for version in sorted(wanted, key=lambda each: each.state not in ("active", "activating")):
            if version.sha256 in self._failures or not (version.outdated or version.pending):
                continue
            with self._service.database.write() as connection:
                if not versions.take_lease(connection, version.name, self._service.id):
                    continue
            if version.outdated:
                self._succeed(version)
                return True
            if version.runnable and self._deriver.step(version):
                return True
            if version.state == "activating":
                return False
        return False

    def _succeed(self, version: StoredVersion) -> None:
        """The successor takes over the version's name, state and pin."""
        service, name = self._service, version.name
        try:
            with service.database.read() as connection:
                arrays = matrices.load(connection, version)
            arrays = subprocess_tasks.upgrade(arrays, name)
        except (ModelError, Unavailable) as error:
            if isinstance(error, Unavailable) and error.code != "corrupt_model":
                raise
            self._failures.add(version.sha256)
            abandon(service, name)
            raise Unavailable("corrupt_model", str(error)) from error
        card, successor = Card.from_arrays(arrays), matrices.Matrices(arrays)
        while True:
            with service.write() as connection:
                now = versions.every(connection).get(name)
                if now is None or now.sha256 != version.sha256 or not now.outdated:
                    return
                if not templates.remove_some(connection, name, BATCH):
                    registry.succeed(connection, now, card, successor)
                    Call.local(service).record(connection, "model.upgrade", [name])
                    return
