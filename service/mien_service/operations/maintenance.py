"""What a serving replica does in the background."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mien_service.errors import Unavailable
from mien_service.operations.call import Call
from mien_service.operations.erase import erase_expired
from mien_service.operations.upgrade import Upgrader
from mien_service.runtime.periodic import PeriodicTasks
from mien_service.service import Service
from mien_service.storage import changes, identifications, result_queue, templates

BATCH = 500


@contextmanager
def maintenance(service: Service) -> Iterator[None]:
    call, tasks = Call.local(service), PeriodicTasks()
    unscrubbed = threading.Event()
    unscrubbed.set()  # A kill may have come between an erasure and its scrub.

    def follow() -> None:
        service.workers.keep(service.cache.refresh().served)

    def expire() -> None:
        if erase_expired(call):
            unscrubbed.set()

    def scrub() -> None:
        if unscrubbed.is_set():
            unscrubbed.clear()
            service.database.scrub()

    tasks.repeat("follow", follow, every=0.1)
    tasks.repeat("results", service.results.flush, every=result_queue.DELAY)
    tasks.repeat("derive", Upgrader(service).step, every=0.25)
    tasks.repeat("expire", expire, every=0.5)
    tasks.repeat("sweep", lambda: _sweep(service), every=10)
    tasks.repeat("scrub", scrub, every=0.25)
    try:
        yield
    finally:
        tasks.stop()
        with suppress(Unavailable):
            service.results.flush()


def _sweep(service: Service) -> bool:
    """Remove a batch of what has outlived its use. True if there may be more."""
    known = service.cache.current().versions.values()
    with service.database.write() as connection:
        changes.trim(connection)
        removed = identifications.remove_expired(connection, BATCH)
        for version in known:
            if version.state == "retired":
                removed += templates.remove_some(connection, version.name, BATCH)
    return removed >= BATCH
