"""Work that repeats in the background."""

import threading
from collections.abc import Callable

from mien_service.errors import MienError
from mien_service.runtime.logs import facts, log


class PeriodicTasks:
    def __init__(self, pause: float = 0) -> None:
        self._pause = pause
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def repeat(self, name: str, step: Callable[[], bool | None], every: float) -> None:
        """Run `step` in a thread of its own. While it returns True, only `pause` apart."""
        thread = threading.Thread(None, self._loop, name, (name, step, every), daemon=True)
        self._threads.append(thread)
        thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(timeout=2)

    def _loop(self, name: str, step: Callable[[], bool | None], every: float) -> None:
        failing = False
        while not self._stopping.is_set():
            more = None
            try:
                more, failing = step(), False
            except Exception as error:
                if not failing and isinstance(error, MienError):
                    log.warning(error.detail, extra=facts(task=name, code=error.code))
                elif not failing:
                    log.exception("Background work failed.", extra=facts(task=name))
                failing = True
            self._stopping.wait(self._pause if more else every)
