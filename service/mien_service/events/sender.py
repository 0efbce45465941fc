"""Working through one target's deliveries, in threads that no other target and no door waits for.

Every replica has a sender for each target. It claims an event in a transaction before it sends
it, so only one replica does, and another takes over if that one dies.
"""

import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta

from mien_service.domain.events import Target
from mien_service.errors import Unavailable
from mien_service.events.message import Message
from mien_service.events.transport import TIMEOUT, Transport, Undelivered
from mien_service.runtime.logs import facts, log
from mien_service.runtime.periodic import PeriodicTasks
from mien_service.storage import outbox
from mien_service.storage.database import BATCH_PAUSE, Database
from mien_service.storage.tables import now

CLAIM = timedelta(seconds=TIMEOUT + 5)
GIVE_UP_AFTER = timedelta(days=3)
SHORTEST_DELAY, LONGEST_DELAY = timedelta(seconds=0.5), timedelta(seconds=60)
HEAD_START = 0.25
"""Seconds for which an attempt has the receiver to itself. A quick one gets events in order."""
MAX_ATTEMPTS_AT_ONCE = 8


def back_off(since: datetime, moment: datetime) -> datetime:
    """When to try again. Each wait is a third longer than the last."""
    return moment + min(max((moment - since) / 3, SHORTEST_DELAY), LONGEST_DELAY)


class Sender:
    def __init__(self, database: Database, target: Target, transport: Transport) -> None:
        self._database, self.target, self._transport = database, target, transport
        self._patience = GIVE_UP_AFTER if target.send_late else target.freshness
        self._woken = threading.Event()
        self._stopping = False
        self._attempts: list[threading.Thread] = []
        self._failing_since: datetime | None = None
        self._backlog_waits_until = now()
        """Late events wait together, so that a dead receiver's backlog costs next to nothing."""
        self._tasks = PeriodicTasks()
        self._tasks.repeat("send", self._send_due, every=0)
        self._tasks.repeat("connect", self._maintain, every=2)
        self._tasks.repeat("outbox", self._tidy, every=2)

    def wake(self) -> None:
        self._woken.set()

    def close(self, *, removed: bool) -> None:
        self._stopping = True
        self._tasks.stop()
        deadline = time.monotonic() + 2
        for attempt in self._attempts:
            attempt.join(deadline - time.monotonic())
        self._transport.close(removed=removed)

    def _send_due(self) -> None:
        self._woken.wait(0.5)
        self._woken.clear()
        while not self._stopping and self._has_room() and (message := self._claim()):
            attempt = threading.Thread(None, self._attempt, "attempt", [message], daemon=True)
            attempt.start()
            self._attempts.append(attempt)
            attempt.join(HEAD_START)

    def _has_room(self) -> bool:
        self._attempts = [attempt for attempt in self._attempts if attempt.is_alive()]
        return len(self._attempts) < MAX_ATTEMPTS_AT_ONCE

    def _claim(self) -> Message | None:
        """Fresh events go first."""
        ages = [self.target.freshness]
        if self.target.send_late and now() >= self._backlog_waits_until:
            ages.append(GIVE_UP_AFTER)
        for age in ages:
            with self._database.read() as connection:
                if outbox.first_due(connection, self.target.id, now() - age) is None:
                    continue
            with self._database.write(use_reserve=True) as connection:
                if event := outbox.first_due(connection, self.target.id, now() - age):
                    message = Message.of(event, self.target, now())
                    until = now() + CLAIM
                    outbox.claim(connection, self.target.id, event.id, until, late=message.late)
                    return message
        return None

    def _attempt(self, message: Message) -> None:
        event, error = message.event, self._send(message)
        self._note_outcome(error)
        # An outcome that cannot be stored leaves the claim to lapse, and the event is sent again.
        with suppress(Unavailable), self._database.write(use_reserve=True) as connection:
            if error is None or event.type == "test":
                outbox.finish(connection, self.target.id, event.id, error)
            else:
                until = back_off(event.created_at, now())
                outbox.postpone(connection, self.target.id, event.id, until, error)

    def _send(self, message: Message) -> str | None:
        """Returns what went wrong."""
        if message.late and not self.target.send_late:
            return outbox.TOO_LATE
        try:
            self._transport.send(message, time.monotonic() + TIMEOUT)
        except Undelivered as error:
            return str(error)
        except Exception:
            log.exception("Sending an event failed.", extra=facts(target=self.target.id))
            return "Mien failed to send it. Its log says where."
        return None

    def _note_outcome(self, error: str | None) -> None:
        since, moment, ids = self._failing_since, now(), facts(target=self.target.id)
        if error is None:
            self._failing_since, self._backlog_waits_until = None, moment
            if since is not None:
                log.info("A target takes events again.", extra=ids)
        else:
            self._failing_since = since or moment
            self._backlog_waits_until = back_off(since or moment, moment)
            if since is None:
                log.warning(f"An event was not delivered. {error}", extra=ids)

    def _maintain(self) -> None:
        with suppress(Undelivered):  # The next event's delivery reports it.
            self._transport.maintain()

    def _tidy(self) -> bool:
        """One batch. True if there may be more."""
        target_id, before = self.target.id, now() - self._patience
        with self._database.read() as connection:
            if not (
                outbox.overdue(connection, target_id, before)
                or outbox.surplus(connection, target_id)
            ):
                return False
        with self._database.write(use_reserve=True) as connection:
            overdue = outbox.overdue(connection, target_id, before)
            outbox.give_up(connection, target_id, overdue)
            outbox.remove(connection, target_id, outbox.surplus(connection, target_id))
        if overdue:
            log.warning("Events were given up.", extra=facts(target=target_id, count=len(overdue)))
        time.sleep(BATCH_PAUSE)
        return True
