import os
import signal
import time
from contextlib import closing
from dataclasses import dataclass, replace

import psutil
import pytest

from mien_service.errors import Invalid, Unavailable
from mien_service.inference.jobs import Analyse, Upload
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.workers.worker import Worker
from tests.support.faces import photo
from tests.support.server import eventually

HARMLESS = Analyse(Upload("image", photo(0)))


@dataclass(frozen=True)
class Fatal(Analyse):
    """It ends the process that receives it, as a crash in a decoder would."""

    def __reduce__(self):
        return os._exit, (1,)


@dataclass(frozen=True)
class HangsOnce(Analyse):
    sent = []  # noqa: RUF012

    def __reduce__(self):
        self.sent.append(True)
        return (time.sleep, (3600,)) if len(self.sent) == 1 else (Analyse, (self.upload,))


@pytest.fixture
def supervised(server):
    """Makes a worker of this test's own on the shared server's model."""
    with Service(Settings(data_dir=server.data_dir)) as service:
        (version,) = service.cache.refresh().served
    return lambda **settings: closing(
        Worker(version, Settings(data_dir=server.data_dir, **settings))
    )


def test_a_photo_that_kills_the_worker_cannot_do_it_in_a_loop(supervised):
    poison = Upload("image", photo(1))
    with supervised() as worker:
        with pytest.raises(Unavailable, match="stopped twice"):
            worker.run(Fatal(poison))
        for job in (Fatal(poison), Analyse(poison)):
            with pytest.raises(Invalid, match="refused"):
                worker.run(job)
        assert worker.run(HARMLESS).faces
        assert worker.restarts == 2


def test_a_stuck_or_frozen_worker_is_replaced(supervised):
    with supervised(worker_timeout=2) as worker:
        assert worker.run(HangsOnce(HARMLESS.upload)).faces
        assert worker.restarts >= 1
        (child,) = (p for p in psutil.Process().children() if "workers.child" in str(p.cmdline()))
        child.send_signal(signal.SIGSTOP)
        eventually(lambda: not child.is_running())


def test_a_worker_that_had_to_compile_is_renewed_once(supervised, monkeypatch):
    greeted, greeting_of = [], Worker._greeting_of

    def always_compiled(worker, process):
        greeted.append(process.pid)
        return replace(greeting_of(worker, process), compiled=True)

    monkeypatch.setattr(Worker, "_greeting_of", always_compiled)
    with supervised() as worker:
        eventually(lambda: worker.ready)
        assert worker.run(HARMLESS).faces
        assert [psutil.pid_exists(pid) for pid in greeted] == [False, True]
        assert worker.restarts == 0
