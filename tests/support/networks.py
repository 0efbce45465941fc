"""Networks for the tests: the published ones where they are at hand, and small made-up ones."""

import importlib.util
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

TEST_EMBEDDER = "mobilefacenet.onnx"


def dlib_weights():
    """Found without importing the package, which needs `pkg_resources`."""
    package = importlib.util.find_spec("face_recognition_models")
    if package is None:
        pytest.skip("needs dlib's weights, from the dev extra")
    return Path(package.origin).parent / "models"


def onnx_weights():
    if not (folder := os.environ.get("MIEN_TEST_WEIGHTS")):
        pytest.skip(f"needs MIEN_TEST_WEIGHTS, a folder with YuNet and {TEST_EMBEDDER}")
    return Path(folder)


def graph_of(nodes, shape, weights=(), list_weights=False):
    """From `x` to `y`."""
    tensors = [numpy_helper.from_array(np.float32(value), name) for name, value in weights]
    inputs = [("x", shape), *((t.name, list(t.dims)) for t in tensors if list_weights)]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, dims) for name, dims in inputs],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        tensors,
    )
    operators = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()


def pooling_embedder(shape=("batch", 3, 112, 112), gain=1.0):
    """The face pooled to 8x8 and less its mean, which tells people apart very poorly."""
    nodes = [
        helper.make_node("Tanh", ["x"], ["b"]),
        helper.make_node("AveragePool", ["b"], ["c"], kernel_shape=(14, 14), strides=(14, 14)),
        helper.make_node("ReduceMean", ["c"], ["d"]),
        helper.make_node("Sub", ["c", "d"], ["e"]),
        helper.make_node("Mul", ["e", "gain"], ["f"]),
        helper.make_node("Flatten", ["f"], ["y"]),
    ]
    return graph_of(nodes, shape, [("gain", gain)])


def expecting(file, feed):
    """A planar embedder of RGB from 0 to 255, changed to want its pixels as `feed` gives them."""
    model = onnx.load(file)
    graph, gain = model.graph, 255 / (feed.white - feed.black)
    constants = {"black": np.float32(feed.black), "gain": np.float32(gain)}
    constants["order"] = np.arange(3)[:: -1 if feed.blue_first else 1]
    graph.initializer.extend(numpy_helper.from_array(np.array(v), k) for k, v in constants.items())
    order = range(4) if feed.planar else (0, 3, 1, 2)
    first = [
        helper.make_node("Transpose", ["fed"], ["planes"], perm=order),
        helper.make_node("Gather", ["planes", "order"], ["rgb"], axis=1),
        helper.make_node("Sub", ["rgb", "black"], ["raised"]),
        helper.make_node("Mul", ["raised", "gain"], [graph.input[0].name]),
    ]
    for node in reversed(first):
        graph.node.insert(0, node)
    shape = ("batch", 3, 112, 112) if feed.planar else ("batch", 112, 112, 3)
    graph.input[0].CopyFrom(helper.make_tensor_value_info("fed", TensorProto.FLOAT, shape))
    return model.SerializeToString()
