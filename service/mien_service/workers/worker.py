"""The HTTP process's side of one version's worker: it keeps it alive and hands it jobs."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from cachetools import TTLCache

from mien_service.errors import Invalid, MienError, Unavailable
from mien_service.inference.greeting import Greeting
from mien_service.inference.jobs import Answer, Assignment, Job
from mien_service.runtime.logs import facts, log
from mien_service.settings import Settings
from mien_service.storage.versions import StoredVersion
from mien_service.workers.channel import Channel
from mien_service.workers.process import START_TIMEOUT, Process

QUEUE_TIMEOUT = 30
"""Seconds that a job waits for a free channel, or for a worker that is starting."""
LONGEST_PAUSE = 10


class _Lost(Exception):
    """The worker died or hung during the job."""


class Worker:
    def __init__(self, version: StoredVersion, settings: Settings) -> None:
        self.version = version
        self.restarts = 0
        self.greeting: Greeting | None = None
        self.fault: MienError | None = None
        """Why the last start failed."""
        self._assignment = Assignment(
            settings.database,
            version,
            settings.cache_mb * 2**20,
            settings.worker_timeout / 2,
            settings.provider,
            settings.encryption_key,
        )
        self._settings = settings
        self._changed = threading.Condition()
        self._closed = False
        self._newest: Process | None = None
        self._ready: Process | None = None
        self._retrying = threading.Lock()
        self._fatal_photos: TTLCache[int, bool] = TTLCache(maxsize=10_000, ttl=3600)
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()

    @property
    def ready(self) -> bool:
        return self._ready is not None

    def run(self, job: Job[Answer]) -> Answer:
        """A job that loses its worker is tried once more, and its photo is then refused."""
        with suppress(_Lost):
            return self._attempt(job)
        return self._retry(job)

    async def run_in_loop(self, job: Job[Answer]) -> Answer:
        """The same in the event loop. It takes a thread only to wait for a channel or retry."""
        with self._changed:
            free = self._take(job) if self._is_free(job.interactive) else None
        if free is None:
            return await asyncio.to_thread(self.run, job)
        with suppress(_Lost):
            with self._lent(job, *free) as channel:
                answer: Answer | Exception = await channel.exchange_in_loop(
                    job, self._settings.worker_timeout
                )
            return _raised(answer)
        return await asyncio.to_thread(self._retry, job)

    def _retry(self, job: Job[Answer]) -> Answer:
        # One retry at a time, so that a harmless photo is not blamed for another's second crash.
        with self._retrying:
            try:
                return self._attempt(job)
            except _Lost:
                with self._changed:
                    self._fatal_photos[job.fingerprint] = True
                detail = "The worker stopped twice during this request, and is being replaced."
                raise Unavailable("worker_lost", detail) from None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if self._newest is not None:
            self._newest.kill()
        self._supervisor.join()

    def _attempt(self, job: Job[Answer]) -> Answer:
        with self._changed:
            self._changed.wait_for(
                lambda: self.fault or self._closed or self._is_free(job.interactive), QUEUE_TIMEOUT
            )
            free = self._take(job)
        with self._lent(job, *free) as channel:
            answer: Answer | Exception = channel.exchange(job, self._settings.worker_timeout)
        return _raised(answer)

    def _is_free(self, interactive: bool) -> bool:
        return bool(self._ready and self._ready.idle[interactive])

    def _take(self, job: Job[Any]) -> tuple[Process, Channel]:
        if self._fatal_photos and job.fingerprint in self._fatal_photos:
            raise Invalid("bad_image", "This photo stopped the worker twice, so it is refused.")
        if self._ready is None:
            raise self.unreadiness()
        if not self._is_free(job.interactive):
            raise Unavailable("overloaded", "The worker is too busy. Try again shortly.")
        return self._ready, self._ready.idle[job.interactive].pop()

    @contextmanager
    def _lent(self, job: Job[Any], process: Process, channel: Channel) -> Iterator[Channel]:
        try:
            yield channel
        except (EOFError, OSError) as error:
            self._drop(process)
            raise _Lost from error
        with self._changed:
            process.idle[job.interactive].append(channel)
            self._changed.notify_all()

    def unreadiness(self) -> Unavailable:
        if fault := self.fault:
            return Unavailable(fault.code, fault.detail)
        return Unavailable("starting", f"The worker for {self.version.name} is starting.")

    def _supervise(self) -> None:
        pause, may_renew = 0.0, True
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._closed, pause):
                    return
                pause = min(2 * pause + 0.25, LONGEST_PAUSE)
                try:
                    self._newest = process = Process(self._assignment, self._settings.channels)
                except OSError as error:
                    self.fault = Unavailable("worker_failed", f"No worker can be started: {error}")
                    continue
            greeting = self._greeting_of(process)
            if isinstance(greeting, Greeting) and greeting.compiled and may_renew:
                pause, may_renew = 0, False
                process.kill()
                continue
            self._watch(process, greeting)
            if isinstance(greeting, Greeting):
                pause = 0
            status = self._drop(process)
            if not self._closed:
                self.restarts += 1
                about = facts(model=self.version.name, pid=process.pid, status=status)
                log.error(str(self.fault or "A worker stopped and will be replaced."), extra=about)

    def _greeting_of(self, process: Process) -> Greeting | MienError | None:
        """None if the process ends or stays silent."""
        with suppress(EOFError, OSError):
            if process.control.poll(START_TIMEOUT):
                greeting: Greeting | MienError = process.control.recv()
                return greeting
        return None

    def _watch(self, process: Process, greeting: Greeting | MienError | None) -> None:
        """Until the process ends or falls silent."""
        with suppress(EOFError, OSError):
            with self._changed:
                if isinstance(greeting, Greeting):
                    self._ready, self.greeting, self.fault = process, greeting, None
                    log.info(
                        "A worker is ready.", extra=facts(model=self.version.name, pid=process.pid)
                    )
                else:
                    self.fault = greeting
                self._changed.notify_all()
            while self.ready and process.control.poll(self._settings.worker_timeout / 3):
                process.control.recv()

    def _drop(self, process: Process) -> int:
        with self._changed:
            if self._ready is process:
                self._ready = None
        return process.kill()


def _raised(answer: Answer | Exception) -> Answer:
    if isinstance(answer, Exception):
        raise answer
    return answer
