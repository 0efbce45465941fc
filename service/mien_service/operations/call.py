"""Who is asking, and so what an operation may touch."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Self

import sqlalchemy as sa

from mien_service.domain.audit import Actor
from mien_service.domain.keys import KeyRecord, Scope
from mien_service.errors import Forbidden, Unauthenticated
from mien_service.schemas.fields import DEFAULT_COLLECTION
from mien_service.service import Service
from mien_service.storage import audit, registry
from mien_service.storage.tables import now
from mien_service.workers.worker import Worker


def unstored_admin(name: str) -> KeyRecord:
    return KeyRecord(id=name, name=name, scopes=["admin"], created_at=now())


@dataclass(frozen=True)
class Call:
    service: Service
    key: KeyRecord
    request_id: str | None = None

    @classmethod
    def local(cls, service: Service) -> Self:
        """For the server's own shell, and for the service's own work."""
        return cls(service, unstored_admin("local"))

    @property
    def actor(self) -> Actor:
        return Actor(self.key.id, self.request_id)

    def renewed(self) -> Self:
        """With the key as it is now. An upload can take long, and so can reading a clip."""
        stored = self.service.cache.current().keys.values()
        key = next((key for key in stored if key.id == self.key.id), self.key)
        if key.ended:
            raise Unauthenticated("unknown_key", "The key was revoked, or has expired.")
        return replace(self, key=key)

    def may(self, scope: Scope) -> bool:
        return scope in self.key.scopes or "admin" in self.key.scopes

    def require(self, scope: Scope, *, everywhere: bool = False) -> None:
        if not self.may(scope):
            raise Forbidden("missing_scope", f"This needs a key with the `{scope}` scope.")
        if everywhere and self.key.collection is not None:
            raise Forbidden("wrong_collection", "This needs a key that is bound to no collection.")

    def reach(self, requested: str | None = None) -> str | None:
        """The collection in which to look for an id. None means any."""
        bound = self.key.collection
        if bound is not None and requested not in (None, bound):
            raise Forbidden("wrong_collection", f"This key is bound to the collection {bound}.")
        return requested or bound

    def collection(self, requested: str | None) -> str:
        return self.reach(requested) or DEFAULT_COLLECTION

    def worker(self, model: str | None) -> AbstractContextManager[Worker]:
        if model is not None and not self.may("admin"):
            raise Forbidden("missing_scope", "Only an administrator's key may choose a model.")
        cache = self.service.cache
        snapshot = cache.current() if model is None else cache.refresh()
        return self.service.workers.using(registry.find_served(snapshot.versions, model))

    def record(
        self,
        connection: sa.Connection,
        action: str,
        targets: Iterable[str],
        fields: Iterable[str] = (),
    ) -> None:
        audit.record(connection, self.actor, action, targets, fields)
