"""Gathering what a hybrid version is made from."""

from pathlib import Path

from mien_models.bundle.kinds import NetworkName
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
from mien_service.errors import Unavailable
from mien_service.runtime.logs import log
from mien_service.settings import Settings
from mien_service.weights import Progress, fetch_weights, missing_from


def gather_weights(
    settings: Settings,
    embedder: NetworkName | Path | None = None,
    on_progress: Progress = lambda *_: None,
) -> HybridRecipe:
    """A weights folder is taken as it is. Without one, the files are fetched to the data folder.

    A file that the version can do without is only warned of: its card then says what it lacks.
    """
    if folder := settings.weights_dir:
        return HybridRecipe(folder, embedder or best_network(folder))
    folder, embedder = settings.data_dir / "weights", embedder or DEFAULT_NETWORK
    optional: list[tuple[WeightFile, ...]] = [LIVENESS]
    if isinstance(embedder, Path):
        optional.append((YUNET,))
    else:
        _complete(settings, folder, NETWORKS[embedder], on_progress)
    for files in optional:
        try:
            _complete(settings, folder, files, on_progress)
        except (ModelError, Unavailable) as failure:
            log.warning(str(failure))
    return HybridRecipe(folder, embedder)


def _complete(
    settings: Settings, folder: Path, files: tuple[WeightFile, ...], on_progress: Progress
) -> None:
    missing = missing_from(folder, files)
    if missing and settings.offline:
        raise ModelError(
            f"Mien is set to be offline, so it did not fetch {missing[0].name}. Put the files in a "
            "folder and name it in --weights or MIEN_WEIGHTS_DIR."
        )
    fetch_weights(folder, missing, on_progress)
