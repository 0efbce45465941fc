"""Any ONNX graph in integers."""

import numpy as np
import onnx
import pytest
from onnx import helper

from mien_models.bundle.components import pack, unpack
from mien_models.networks.equalising import equalise
from mien_models.networks.quantising import TOLERANCE, with_integers
from mien_models.networks.rewriting import folded
from mien_models.networks.runtime import Network, Session, drift_of
from tests.support.networks import graph_of

SHAPE = 3, 12, 12


def small_network(seed, rectifier="PRelu", tail=()):
    """Its channels' ranges differ a hundredfold, and its slopes lie on both sides of -1 and 1."""
    rng = np.random.default_rng(seed)
    ranges = 10 ** rng.uniform(-1, 1, (8, 1, 1, 1))
    weights = [
        ("first", ranges * rng.normal(size=(8, 3, 3, 3))),
        ("bias", ranges.ravel() * rng.normal(size=8)),
        ("grouped", rng.normal(size=(8, 2, 3, 3)) / ranges.reshape(4, 2, 1, 1).repeat(2, axis=0)),
        ("last", rng.normal(size=(4, 8, 1, 1))),
        *((name, rng.uniform(-3, 3, (8, 1, 1))) for name in "st" if rectifier == "PRelu"),
    ]
    slopes = [["s"], ["t"]] if rectifier == "PRelu" else [[], []]
    nodes = [
        helper.make_node("Conv", ["x", "first", "bias"], ["a"]),
        helper.make_node(rectifier, ["a", *slopes[0]], ["b"]),
        helper.make_node("Conv", ["b", "grouped"], ["c"], group=4),
        helper.make_node(rectifier, ["c", *slopes[1]], ["d"]),
        helper.make_node("Conv", ["d", "last"], ["e" if tail else "y"]),
        *tail,
    ]
    return graph_of(nodes, (1, *SHAPE), weights, list_weights=True)


def samples(seed, count=24):
    return list(np.random.default_rng(seed).normal(size=(count, *SHAPE)).astype(np.float32))


@pytest.mark.parametrize("rectifier", ["PRelu", "Relu"])
@pytest.mark.parametrize("seed", range(4))
def test_equalising_changes_no_answer(seed, rectifier):
    model = folded(graph := small_network(seed, rectifier))
    assert equalise(model, samples(0)) == {"b", "d"}
    (unseen,) = samples(1, 1)
    assert drift_of(Network(model.SerializeToString())(unseen), Network(graph)(unseen)) < 1e-5


def test_a_rectifier_that_is_also_added_is_left_alone():
    tail = [
        helper.make_node("ReduceMean", ["d"], ["m"]),
        helper.make_node("Add", ["e", "m"], ["y"]),
    ]
    assert equalise(folded(small_network(0, tail=tail)), samples(0)) == {"b"}


@pytest.mark.parametrize("rectifier", ["PRelu", "Relu"])
@pytest.mark.parametrize("seed", range(4))
def test_the_integers_answer_close_to_the_floats(seed, rectifier, capfd):
    exact = Network(graph := small_network(seed, rectifier))
    network = unpack(Network, pack(with_integers(exact, graph, samples(0))))
    kinds = {node.op_type for node in onnx.load_from_string(network.quantised.graph).graph.node}
    assert not kinds & {"Conv", "PRelu", "Relu"}
    assert 0 < network.session.drift < TOLERANCE
    assert max(drift_of(network(each), exact(each)) for each in samples(1, 5)) < TOLERANCE / 2
    # A version is built in a process whose output is the result.
    assert capfd.readouterr() == ("", "")


def test_a_graph_that_would_drift_stays_in_floats():
    graph = small_network(0, tail=[helper.make_node("Sin", ["e"], ["y"])])
    assert with_integers(Network(graph), graph, [30 * s for s in samples(0)]).quantised is None


def test_a_lean_network_answers_the_same_without_its_floats():
    network = with_integers(Network(graph := small_network(0)), graph, samples(0))
    (unseen,) = samples(1, 1)
    assert np.array_equal(network.lean()(unseen), network(unseen))
    assert network.lean().graph != graph == Network(graph).lean().graph


@pytest.mark.parametrize("seed", range(4))
def test_signed_weights_give_exact_sums_on_any_processor(seed):
    graph = small_network(seed)
    integers = with_integers(Network(graph), graph, samples(0)).quantised.graph
    signed, exact = Session(integers), Session(integers, unsigned=True)
    for extreme in np.sign(samples(1, 5)) * 9:
        assert drift_of(signed.run(extreme)[0], exact.run(extreme)[0]) < 0.01
