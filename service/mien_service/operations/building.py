"""Gathering a version's networks and building it, where every replica can see the progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeAlias

from mien_models.arrays import Arrays
from mien_models.bundle.archive import read_shipped
from mien_models.bundle.kinds import Kind, NetworkName
from mien_models.errors import ModelError
from mien_models.networks.weights import (
    DEFAULT_NETWORK,
    LIVENESS,
    NETWORKS,
    YUNET,
    WeightFile,
    best_network,
)
from mien_models.versions.recipe import HybridRecipe
from mien_service.domain.versions import Stage
from mien_service.errors import Unavailable
from mien_service.runtime.logs import facts, log
from mien_service.runtime.periodic import PeriodicTasks
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import installations
from mien_service.weights import fetch, missing_from
from mien_service.workers import subprocess_tasks

REPORT_SECONDS = 1
LOG_SECONDS = 10

Progress: TypeAlias = Callable[[int, int], None]
"""It gets the bytes so far and in all."""


@dataclass(frozen=True)
class Gathered:
    folder: Path
    embedder: NetworkName | Path | None
    """None if none was wanted, or none could be had."""
    liveness: bool
    failure: ModelError | Unavailable | None
    """Why something is missing. The embedder's comes first."""

    @property
    def recipe(self) -> HybridRecipe:
        if self.embedder is None:
            assert self.failure
            raise self.failure
        return HybridRecipe(self.folder, self.embedder)


def gather(
    settings: Settings, kind: Kind, embedder: NetworkName | Path | None, on_progress: Progress
) -> Gathered:
    """A weights folder is taken as it is. Without one, the files are fetched to the data folder."""
    if settings.weights_dir:
        return _from_folder(settings.weights_dir, kind, embedder)
    folder = settings.data_dir / "weights"
    embedder = (embedder or DEFAULT_NETWORK) if kind == "hybrid" else None
    own = NETWORKS[embedder] if isinstance(embedder, str) else (YUNET,) if embedder else ()
    failure = _complete(folder, [own, LIVENESS], settings.offline, on_progress)
    if isinstance(embedder, str) and missing_from(folder, own):
        embedder = None
    return Gathered(folder, embedder, not missing_from(folder, LIVENESS), failure)


def build(kind: Kind, gathered: Gathered) -> Arrays:
    """With the liveness check if its networks are there."""
    if kind == "hybrid":
        return subprocess_tasks.build_hybrid(gathered.recipe)
    if gathered.liveness:
        return subprocess_tasks.add_liveness(kind, gathered.folder)
    return read_shipped(kind)


@dataclass
class Status:
    stage: Stage = "downloading"
    received: int = 0
    total: int = 0


class Abandoned(Exception):
    """The installation is no longer wanted."""


class Reporter:
    def __init__(self, service: Service, installation_id: str) -> None:
        self.status = Status()
        self._service, self._id = service, installation_id
        self._is_wanted = True
        self._log_at = 0.0

    def on_progress(self, received: int, total: int) -> None:
        if not self._is_wanted:
            raise Abandoned
        self.status.received, self.status.total = received, total
        if time.monotonic() > self._log_at:
            self._log_at = time.monotonic() + LOG_SECONDS
            log.info("Fetching the networks.", extra=facts(received=received, total=total))

    def write(self) -> None:
        with self._service.database.write() as connection:
            self._is_wanted = installations.change(connection, self._id, **asdict(self.status))


@contextmanager
def reporting(service: Service, installation_id: str) -> Iterator[Reporter]:
    """Keep an installation's row up to date, which also shows that this process is alive."""
    reporter, tasks = Reporter(service, installation_id), PeriodicTasks()
    tasks.repeat("progress", reporter.write, every=REPORT_SECONDS)
    try:
        yield reporter
    finally:
        tasks.stop()


@contextmanager
def operators_installation(service: Service) -> Iterator[Reporter]:
    with service.database.write() as connection:
        installations.add(connection, service.id)
    try:
        with reporting(service, service.id) as reporter:
            yield reporter
    finally:
        with service.database.write() as connection:
            installations.remove(connection, service.id)


def _from_folder(folder: Path, kind: Kind, embedder: NetworkName | Path | None) -> Gathered:
    lacking = [file.name for file in LIVENESS if not file.find(folder)]
    failure = ModelError(f"{folder} lacks {' and '.join(lacking)}.") if lacking else None
    if kind == "hybrid" and embedder is None:
        try:
            embedder = best_network(folder)
        except ModelError as error:
            failure = error
    return Gathered(folder, embedder, not lacking, failure)


def _complete(
    folder: Path, groups: list[tuple[WeightFile, ...]], offline: bool, on_progress: Progress
) -> ModelError | Unavailable | None:
    """A group is of use only whole, and is fetched even if another cannot be."""
    missing = [missing_from(folder, files) for files in groups]
    if offline and any(missing):
        return ModelError(
            "Mien is set to be offline, so it did not fetch its networks. Put the files in a "
            "folder and name it in --weights or MIEN_WEIGHTS_DIR."
        )
    total = sum(file.size for files in missing for file in files)
    done, failure = 0, None

    def count(received: int) -> None:
        on_progress(done + received, total)

    for files in missing:
        try:
            for file in files:
                fetch(file, folder, count)
                done += file.size
        except Unavailable as error:
            failure = failure or error
    return failure
