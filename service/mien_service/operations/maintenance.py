"""What a serving replica does in the background."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import get_args

from mien_service.domain.collections import Kept
from mien_service.errors import Unavailable
from mien_service.operations import erase
from mien_service.operations.call import Call
from mien_service.operations.cameras import CameraMonitor
from mien_service.operations.installing import Installer
from mien_service.operations.upgrade import Upgrader
from mien_service.runtime.logs import facts, log
from mien_service.runtime.periodic import PeriodicTasks
from mien_service.service import Service
from mien_service.storage import changes, collections, cooldowns, result_queue, retention, templates
from mien_service.storage.database import BATCH_PAUSE
from mien_service.storage.tables import now

BATCH = 500


@contextmanager
def maintenance(service: Service) -> Iterator[None]:
    call, tasks = Call.local(service), PeriodicTasks(pause=BATCH_PAUSE)

    def follow() -> None:
        service.workers.keep(service.cache.refresh().served)

    tasks.repeat("follow", follow, every=0.1)
    tasks.repeat("standings", service.cache.standings.follow, every=0.1)
    tasks.repeat("results", service.results.flush, every=result_queue.DELAY)
    tasks.repeat("arrivals", service.arrivals.flush, every=1)
    tasks.repeat("last seen", service.last_seen.flush, every=1)
    tasks.repeat("cameras", CameraMonitor(service).step, every=0.5)
    tasks.repeat("install", Installer(service).step, every=1)
    tasks.repeat("derive", Upgrader(service).step, every=0.25)
    tasks.repeat("expire", lambda: erase.erase_expired(call), every=0.5)
    tasks.repeat("erase", lambda: erase.continue_erasures(service), every=0.5)
    tasks.repeat("scrub", lambda: erase.continue_scrubbing(service), every=0.5)
    tasks.repeat("retention", lambda: _remove_overdue(service), every=10)
    tasks.repeat("directory", service.directory.follow, every=10)
    tasks.repeat("sweep", lambda: _sweep(service), every=10)
    try:
        yield
    finally:
        tasks.stop()
        with suppress(Unavailable):
            service.arrivals.flush()
            service.results.flush()
            service.last_seen.flush(timedelta(0))
        if lost := len(service.arrivals):
            log.error("Arrivals that the database refused are lost.", extra=facts(arrivals=lost))


def _remove_overdue(service: Service) -> bool:
    """A batch for each collection. True if there may be more."""
    with service.database.read() as connection:
        due = [
            (kept, name) for kept in get_args(Kept) for name in retention.overdue(connection, kept)
        ]
    more = False
    for kept, name in due:
        with service.database.write(use_reserve=True) as connection:
            cutoff = now() - collections.settings_of(connection, name).retention_of(kept)
            more |= retention.remove_older(connection, kept, name, cutoff)
        time.sleep(BATCH_PAUSE)
    return more


def _sweep(service: Service) -> bool:
    """Trim the change log, cooldowns and retired versions' templates. True if there may be more."""
    known = service.cache.current().versions.values()
    with service.database.write() as connection:
        changes.trim(connection)
        more = cooldowns.remove_past(connection)
        retired = (version.name for version in known if version.state == "retired")
        removed = sum(templates.remove_some(connection, name, BATCH) for name in retired)
    return more or removed >= BATCH
