"""Which graph a worker runs, and on which of onnxruntime's providers."""

import pytest

from mien_models.networks.providers import CPU, MissingProvider, require_provider
from mien_service.inference.networks import load_networks
from tests.support.hybrids import built
from tests.support.server import Server, eventually


@pytest.mark.parametrize(
    ("network", "graphs"),
    [
        ("dlib", {"detector": "int8", "embedder": "int8"}),
        ("onnx", {"detector": "float", "embedder": "int8", "liveness": "float"}),
    ],
)
def test_a_worker_says_which_graphs_it_runs(network, graphs):
    pipeline, networks = load_networks(built(network), "cpu")
    assert {each.name: each.graph for each in networks} == graphs
    assert all((each.drift is None) == (each.graph == "float") for each in networks)
    assert {each.provider for each in networks} == {CPU}
    assert pipeline.matcher.embedding is pipeline.encoder.embedding
    assert pipeline.shape is built(network).shape


@pytest.mark.parametrize("name", ["cuda", "CUDA", "CUDAExecutionProvider"])
def test_a_provider_goes_by_its_short_name_too(name):
    assert require_provider(name, [CPU, "CUDAExecutionProvider"]) == "CUDAExecutionProvider"
    with pytest.raises(MissingProvider, match="only cpu"):
        require_provider(name, [CPU])


def test_a_missing_provider_is_named_and_nothing_runs_in_its_place(tmp_path):
    server = Server(tmp_path, provider="abacus").start()
    try:
        api = server.wait_until_listening().api()
        eventually(lambda: api.get("/readyz").json().get("code") == "worker_failed")
        assert "MIEN_PROVIDER" in (detail := api.get("/readyz").json()["detail"])
        assert "'abacus'" in detail and "cpu" in detail
    finally:
        server.stop()
