"""What a start does to an empty or outdated database."""

from pathlib import Path

from mien_models.arrays import Arrays
from mien_models.bundle.archive import read_shipped
from mien_models.bundle.card import Card
from mien_models.networks.weights import has_weights
from mien_service.operations.call import Call
from mien_service.runtime.logs import facts, log
from mien_service.storage import registry, versions
from mien_service.storage.matrices import Matrices
from mien_service.workers.subprocess_tasks import build_hybrid


def ensure_model(call: Call) -> None:
    """Give an empty database its first versions."""
    known = call.service.cache.refresh().versions
    if registry.answering(known) is None:
        _install(call, [read_shipped("flexible"), *_hybrid(call.service.settings.weights_dir)])
    known = call.service.cache.current().versions
    chosen = versions.in_state(known, "activating") or versions.in_state(known, "active")
    if chosen and chosen.card.kind == "flexible":
        log.info(
            "The flexible model is active. `mien models add hybrid --activate` downloads "
            "pretrained networks, which make far fewer errors.",
            extra=facts(model=chosen.name),
        )


def _install(call: Call, models: list[Arrays]) -> None:
    """Register the models, and make the last one active as soon as it can be."""
    prepared = [(Card.from_arrays(arrays), Matrices(arrays)) for arrays in models]
    with call.service.write() as connection:
        if registry.answering(versions.every(connection)):
            return  # Another replica came first, or an earlier start was cut short.
        added = [registry.register(connection, *model) for model in prepared]
        registry.want_active(connection, added[-1])
        registry.settle(connection, added[-1].name)
        call.record(connection, "model.add", [version.name for version in added])


def _hybrid(weights: Path | None) -> list[Arrays]:
    if weights is None:
        return []
    if not has_weights(weights):
        log.warning(f"MIEN_WEIGHTS_DIR is set, but there are no weights in {weights}.")
        return []
    return [build_hybrid(weights)]
