import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from mien_models.bundle.components import pack, unpack
from mien_models.errors import ModelError
from mien_models.networks.dlib.graphs import write_detector
from mien_models.networks.dlib.layers import Convolution
from mien_models.networks.dlib.quantising import build_network
from mien_models.networks.runtime import Network, Session

RNG = np.random.default_rng(0)
IMAGES = list(RNG.integers(0, 256, (5, 24, 24, 3), np.uint8))


@pytest.fixture(scope="module")
def network():
    first = Convolution(RNG.normal(0, 0.01, (8, 3, 3, 3)), RNG.normal(size=8), 2, 0)
    last = Convolution(RNG.normal(0, 0.2, (1, 8, 3, 3)), np.ones(1), 1, 1)
    return build_network(write_detector, [first, last], IMAGES[1:])


def test_a_stored_network_answers_close_to_floats(network):
    stored, exact = unpack(Network, pack(network)), Network(network.graph, None)
    drift = np.linalg.norm(stored(IMAGES[0]) - exact(IMAGES[0]))
    assert drift < 0.1 * np.linalg.norm(exact(IMAGES[0]))


def test_floats_take_over_where_the_integers_drift(network):
    drifting = replace(network.quantised, answer=network.quantised.answer * 1.3)
    exact = Network(network.graph, None)
    assert np.array_equal(Network(network.graph, drifting)(IMAGES[0]), exact(IMAGES[0]))


def test_a_damaged_graph_is_refused(network):
    for graph in (b"", b"not a graph", network.graph[:-40]):
        with pytest.raises(ModelError, match="not a usable ONNX graph"):
            Session(graph)


def test_onnxruntime_starts_no_telemetry(network, tmp_path):
    """With telemetry on, it keeps a device's identifier and its events under the home folder."""
    script = "import sys, mien_models.networks.runtime as r; r.Session(sys.stdin.buffer.read())"
    environment = {
        "HOME": str(tmp_path),
        "PATH": os.defpath,
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    graph = network.graph
    subprocess.run([sys.executable, "-c", script], input=graph, env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
