"""A worker process: `python -m mien_service.workers.child VERSION CONTROL CHANNEL...`."""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from mien_models.errors import ModelError
from mien_service.errors import MienError, Unavailable
from mien_service.inference.jobs import Assignment
from mien_service.runtime.logs import log, start_logging
from mien_service.runtime.memory import give_back, settle_in
from mien_service.runtime.periodic import PeriodicTasks
from mien_service.workers.channel import Channel

if TYPE_CHECKING:
    from mien_service.inference.handler import JobHandler

BULK_NICENESS = 5


def main() -> None:
    # A signal to the whole group is for the parent, which needs its workers while it drains.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    start_logging()
    control: Connection[Any, Any] = Connection(int(sys.argv[2]))
    channels = [Channel(socket.socket(fileno=int(handle))) for handle in sys.argv[3:]]
    with suppress(EOFError, OSError):
        threading.Thread(target=_start, args=(control.recv(), control, channels)).start()
        control.recv()  # Nothing more is sent: this ends when the parent does.
    os._exit(0)


def _start(
    assignment: Assignment, control: "Connection[Any, Any]", channels: list[Channel]
) -> None:
    try:
        handler = _load(assignment)
    except MienError as error:
        control.send(error)
        return
    settle_in()
    for index, channel in enumerate(channels):
        threading.Thread(target=_serve, args=(handler, channel, index < len(channels) / 2)).start()
    control.send(handler.greeting)
    tasks = PeriodicTasks()
    tasks.repeat("heartbeat", lambda: control.send(None), every=0.5)
    tasks.repeat("follow", handler.follower.catch_up, every=0.5)
    tasks.repeat("memory", give_back, every=2)


def _load(assignment: Assignment) -> "JobHandler":
    name = assignment.version.name
    try:
        from mien_service.inference.handler import (
            JobHandler,  # Slow, and the parent may die meanwhile.
        )

        return JobHandler(assignment)
    except MienError:
        raise
    except ModelError as error:
        raise Unavailable("corrupt_model", f"{name} cannot be used. {error}") from error
    except Exception as error:
        log.exception("A worker could not start.")
        raise Unavailable("worker_failed", f"{name} cannot start: {error!r}") from error


def _serve(handler: "JobHandler", channel: Channel, interactive: bool) -> None:
    if not interactive and sys.platform == "linux":  # Elsewhere it would slow the whole process.
        os.nice(BULK_NICENESS)
    with suppress(EOFError, OSError):
        while True:
            channel.send(_answer(handler, channel))


def _answer(handler: "JobHandler", channel: Channel) -> object:
    job = channel.receive()
    try:
        return handler.do(job)
    except MienError as error:
        return error.with_traceback(None)
    except Exception:
        log.exception("A job failed.")
        return RuntimeError("The worker's log has the cause.")


if __name__ == "__main__":
    main()
