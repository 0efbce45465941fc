"""What a start does to an empty or outdated database."""

import sys
from pathlib import Path

from mien_models.archive import SHIPPED, read_arrays
from mien_models.arrays import Arrays
from mien_models.card import Card
from mien_models.networks.weights import has_weights
from mien_service import registry
from mien_service.logs import facts, log
from mien_service.operations.call import Call
from mien_service.schemas.admin import NewKey
from mien_service.storage import keys, versions
from mien_service.storage.matrices import Matrices
from mien_service.workers.errands import build_hybrid


def ensure_admin_key(call: Call) -> None:
    settings = call.service.settings
    if settings.api_key is not None:
        return
    with call.service.write() as connection:
        live = [key for key in keys.every(connection).values() if key.revoked_at is None]
        if any("admin" in key.scopes and key.collection is None for key in live):
            return
        key = keys.issue(connection, NewKey(name="First administrator", scopes=["admin"]))
        call.record(connection, "key.issue", [key.id])
        # Before the commit, or a kill could leave a key that nobody knows.
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.key_file.unlink(missing_ok=True)
        settings.key_file.touch(0o600)
        settings.key_file.write_text(f"{key.key}\n")
    log.info(f"An administrator's key was written to {settings.key_file.absolute()}")
    if sys.stderr.isatty():
        print(f"\n    export MIEN_API_KEY={key.key}\n", file=sys.stderr)


def ensure_model(call: Call) -> None:
    """Give an empty database its first versions, and one from older code a successor."""
    known = call.service.view.refresh().versions
    active = versions.in_state(known, "active")
    if active is None or not active.runnable:
        wanted = [read_arrays(SHIPPED)]
        if active is None or active.card.kind == "hybrid":
            wanted += _hybrid(call.service.settings.weights_dir)
        _install(call, wanted)
    known = call.service.view.current().versions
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
        known = versions.every(connection).values()
        if any(v.runnable and v.state in ("active", "activating") for v in known):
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
