"""Gathering what a hybrid version is made from."""

from pathlib import Path

from mien_models.bundle.kinds import NetworkName
from mien_models.networks.weights import DEFAULT_NETWORK, NETWORKS, YUNET, WeightFile, best_network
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
    """A weights folder is taken as it is. Without one, the files are fetched to the data folder."""
    if folder := settings.weights_dir:
        return HybridRecipe(folder, embedder or best_network(folder))
    folder = settings.data_dir / "weights"
    if not isinstance(embedder, Path):
        network = embedder or DEFAULT_NETWORK
        _complete(settings, folder, NETWORKS[network], on_progress)
        return HybridRecipe(folder, network)
    try:
        _complete(settings, folder, (YUNET,), on_progress)
    except Unavailable as failure:
        log.warning(failure.detail)
    return HybridRecipe(folder, embedder)


def _complete(
    settings: Settings, folder: Path, files: tuple[WeightFile, ...], on_progress: Progress
) -> None:
    missing = missing_from(folder, files)
    if missing and settings.offline:
        raise Unavailable(
            "download_failed",
            f"Mien is set to be offline, so it did not fetch {missing[0].name}. Put the files in a "
            "folder and name it in --weights or MIEN_WEIGHTS_DIR.",
        )
    fetch_weights(folder, missing, on_progress)
