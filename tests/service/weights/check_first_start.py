"""The real first start, on a bad line. It takes seven minutes, nearly all of them waiting."""

from itertools import pairwise

import numpy as np
import onnx
from onnx import helper, numpy_helper

from mien_models.networks.weights import LIVENESS, SFACE, YUNET
from tests.support.api import ok
from tests.support.faces import photo
from tests.support.networks import TEST_EMBEDDER, onnx_weights
from tests.support.server import START_SECONDS, eventually

MEGABIT = 125_000
WIDTHS = [32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024]
HALVING = (128, 256, 512, 1024)


def sface_stand_in():
    """SFace's layers with random weights, which tell nobody apart.

    So their output is added, faintly, to that of the test embedder, which makes it 4 MB larger.
    """
    model, random = onnx.load(onnx_weights() / TEST_EMBEDDER), np.random.default_rng(0)
    graph, last = model.graph, model.graph.input[0].name

    def layer(kind, *constants, **attributes):
        nonlocal last
        name = f"sface_{len(graph.node)}"
        named = {f"{name}_{n}": np.float32(value) for n, value in enumerate(constants)}
        for key, value in named.items():
            graph.initializer.append(numpy_helper.from_array(np.asarray(value), key))
            graph.input.append(
                helper.make_tensor_value_info(key, onnx.TensorProto.FLOAT, value.shape)
            )
        graph.node.append(helper.make_node(kind, [last, *named], [name], **attributes))
        last = name

    def drawn(*shape):
        return random.normal(size=shape) * np.sqrt(2 / np.prod(shape[1:]))

    def normalise(width):
        layer("BatchNormalization", *np.outer([1, 0, 0, 1], np.ones(width)))

    def unit(width, depth, side, **attributes):
        shape = {"kernel_shape": [side] * 2, "pads": [side // 2] * 4}
        layer("Conv", drawn(width, depth, side, side), **shape, **attributes)
        normalise(width)
        layer("PRelu", np.full((width, 1, 1), 0.25))

    layer("Sub", [127.5])
    layer("Mul", [1 / 128])
    unit(WIDTHS[0], 3, 3)
    for before, after in pairwise(WIDTHS):
        stride = 2 if after != before and after in HALVING else 1
        unit(before, 1, 3, group=before, strides=[stride] * 2)
        unit(after, before, 1)
    normalise(WIDTHS[-1])
    layer("Flatten")
    layer("Gemm", drawn(128, 50_176), np.zeros(128), transB=1)
    normalise(128)
    layer("Mul", [1e-4])
    graph.node.append(helper.make_node("Add", [last, graph.output[0].name], ["sum"]))
    graph.output[0].name = "sum"
    return model.SerializeToString()


def test_two_replicas_end_on_hybrid_after_one_download(tmp_path, publisher):
    sface = sface_stand_in()
    assert len(sface) > SFACE.size
    publisher.files = {file.name: file.read(onnx_weights()) for file in (YUNET, *LIVENESS)}
    publisher.files[SFACE.name] = sface
    publisher.bytes_a_second, publisher.cuts = MEGABIT, [5_000_000, 30_000_000]
    total = sum(map(len, publisher.files.values()))
    one, other = (publisher.customer(tmp_path / n, sface, data_dir=tmp_path / "data") for n in "ab")

    with one, other:
        ok(one.api().enrol("Ada", *(photo(2, index) for index in range(3))))
        eventually(lambda: publisher.sent > 15_000_000, START_SECONDS)
        for replica in (one, other):
            assert ok(replica.api().get("/models"))["installing"]["received"] > 14_000_000
            assert ok(replica.api().identify(photo(2, 3)))["subject"] == "Ada"
        one.kill()
        other.kill()

    with one, other:
        api = other.api()
        eventually(lambda: ok(api.get("/models"))["installing"] is None, 2 * START_SECONDS)
        versions = [(v["name"], v["state"], v["liveness"]) for v in ok(api.get("/models"))["items"]]
        assert versions == [("flexible-1", "standby", False), ("hybrid-1", "active", True)]
        for replica in (one, other):
            answer = ok(replica.wait_until_ready().api().identify(photo(2, 3)))
            assert (answer["model"], answer["subject"]) == ("hybrid-1", "Ada")
        builds = [line for line in one.log() + other.log() if "Building" in line["message"]]
    assert len(builds) == 1
    assert publisher.cuts == []
    assert publisher.sent < total + MEGABIT  # The kill loses what was on its way.
