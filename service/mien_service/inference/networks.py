"""Choosing what runs a worker's networks, and reporting it."""

from mien_models.bundle.walking import parts_of, with_parts
from mien_models.networks.providers import MissingProvider, choose_provider
from mien_models.networks.runtime import Network, Session
from mien_models.pipeline import Pipeline
from mien_service.domain.networks import LoadedNetwork, NetworkStage
from mien_service.errors import Unavailable


def load_networks(pipeline: Pipeline, provider: str) -> tuple[Pipeline, list[LoadedNetwork]]:
    """The pipeline without the graphs that it does not run. None of them may have run yet."""
    try:
        choose_provider(provider)
        lean = with_parts(pipeline, Network, Network.lean)
        stages: dict[NetworkStage, object] = {
            "detector": lean.detector,
            "embedder": lean.encoder,
            "liveness": lean.liveness,
        }
        return lean, [
            _described(name, network.session)
            for name, stage in stages.items()
            for network in parts_of(stage, Network)
        ]
    except MissingProvider as error:
        raise Unavailable("worker_failed", f"MIEN_PROVIDER: {error}") from None


def _described(name: NetworkStage, session: Session) -> LoadedNetwork:
    if session.drift is None:
        return LoadedNetwork(name, "float", session.provider, None)
    return LoadedNetwork(name, "int8", session.provider, round(session.drift, 3))
