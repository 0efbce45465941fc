"""A running service, with people enrolled and keys for its doors."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import count
from pathlib import Path

import httpx

from benchmarks.visits.footage import Run, nuaa_runs
from mien_models.evaluation.protocol import Trial, read_protocol
from tests.support.api import Api, ok
from tests.support.server import Server
from tests.support.watching import Camera, watching

COLLECTION = "default"


class Site:
    """One collection: `nuaa` from one run each, and `muct` and `lfw` from two photos each."""

    def __init__(self, server: Server, data: Path, every: int) -> None:
        self.server = server
        self.every = every
        self.runs = nuaa_runs(data)
        self.trials = {
            name: read_protocol(data / "protocols" / f"{name}.csv") for name in ("muct", "lfw")
        }
        self._admin, self._numbers = server.api(), count()

    @property
    def printed_runs(self) -> list[Run]:
        return [run for run in self.runs if not run.is_live]

    @cached_property
    def enrolled_runs(self) -> list[Run]:
        return list({run.subject: run for run in reversed(self.runs) if run.is_live}.values())

    @property
    def live_runs(self) -> list[Run]:
        return [run for run in self.runs if run.is_live and run not in self.enrolled_runs]

    def enrol(self) -> None:
        for run in self.enrolled_runs:
            ok(self._admin.enrol(run.subject, *(file.read_bytes() for file in run.files[::3])))
        for trials in self.trials.values():
            people = defaultdict(list)
            for trial in trials:
                if trial.role == "enrol":
                    people[trial.subject].append(trial.image)
            for subject, files in people.items():
                ok(self._admin.enrol(subject, *(file.read_bytes() for file in files[:2])))

    def sample(self, source: str, role: str, most: int) -> list[Trial]:
        """`most` photos spread evenly over the protocol's, divided by `every`."""
        trials = [trial for trial in self.trials[source] if trial.role == role]
        wanted = min(len(trials), max(2, most // self.every))
        return [trials[index * len(trials) // wanted] for index in range(wanted)]

    def allow(self, max_fpir: float) -> None:
        ok(self._admin.put(f"/collections/{COLLECTION}", json={"max_fpir": max_fpir}))

    def door(self, *, live: bool) -> Api:
        return self.server.api(key=self._key(live))

    def camera(self, *, live: bool) -> AbstractContextManager[Camera]:
        return watching(self.server, self._key(live))

    def _key(self, live: bool) -> str:
        fields = {
            "name": f"Door {next(self._numbers)}",
            "scopes": ["identify"],
            "require_live": live,
        }
        return ok(self._admin.post("/keys", json=fields))["key"]


def burst_name(door: Api, frames: Iterable[bytes]) -> str | None:
    return _name(door.post("/identify", files=[("images", frame) for frame in frames]))


def frame_name(door: Api, frame: bytes) -> str | None:
    return _name(door.identify(frame))


def _name(response: httpx.Response) -> str | None:
    return None if response.json().get("code") == "no_face" else ok(response)["subject"]
