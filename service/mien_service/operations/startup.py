"""Giving an empty database its first model versions."""

from mien_models.arrays import Arrays
from mien_models.bundle.archive import read_shipped
from mien_models.bundle.card import Card
from mien_models.errors import ModelError
from mien_service.errors import Unavailable
from mien_service.operations.call import Call
from mien_service.operations.hybrid import gather_weights
from mien_service.operations.models import notice_of
from mien_service.runtime.logs import facts, log
from mien_service.storage import registry, versions
from mien_service.storage.matrices import Matrices
from mien_service.weights import Progress
from mien_service.workers import subprocess_tasks


def ensure_model(call: Call, on_progress: Progress) -> None:
    """Hybrid if its networks can be had, and otherwise flexible. Later starts change nothing."""
    service = call.service
    if registry.answering(service.cache.refresh().versions) is None:
        models = [read_shipped("flexible")]
        try:
            recipe = gather_weights(service.settings, on_progress=on_progress)
            log.info("Calibrating the hybrid model. This is done once.")
            models.append(subprocess_tasks.build_hybrid(recipe))
        except (ModelError, Unavailable) as failure:
            service.hybrid_failure = str(failure)
        _install(call, models)
    version = registry.find(service.cache.current().versions, "active")
    if notice := notice_of(service, version):
        log.warning(notice, extra=facts(model=version.name))


def _install(call: Call, models: list[Arrays]) -> None:
    """Register the models, and make the last one active as soon as it can be."""
    prepared = [(Card.from_arrays(arrays), Matrices(arrays)) for arrays in models]
    with call.service.write() as connection:
        if registry.answering(versions.every(connection)):
            return  # Another replica came first.
        added = [registry.register(connection, *model) for model in prepared]
        registry.want_active(connection, added[-1])
        registry.settle(connection, added[-1].name)
        call.record(connection, "model.add", [version.name for version in added])
