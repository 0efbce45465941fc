"""Rewriting ONNX graphs so that they run faster, with the same results."""

import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import onnx
from onnx import NodeProto, helper, numpy_helper

from mien_models.arrays import Array
from mien_models.networks.runtime import fold_constants, refusing

Rewrite: TypeAlias = Callable[[onnx.ModelProto, NodeProto, Array], Iterable[NodeProto]]
"""From a PReLU and its slopes to the nodes that replace it."""


def folded(graph: bytes) -> onnx.ModelProto:
    """With its constants folded, and so with batch normalisations inside their convolutions."""
    with refusing("is not a usable ONNX graph"), tempfile.TemporaryDirectory() as folder:
        model, file = onnx.load_from_string(graph), Path(folder, "folded.onnx")
        # Weights that are also listed as inputs could be overridden, so they would not be folded.
        weights = {tensor.name for tensor in model.graph.initializer}
        inputs = [each for each in model.graph.input if each.name not in weights]
        del model.graph.input[:]
        model.graph.input.extend(inputs)
        model.ir_version = max(model.ir_version, 4)
        fold_constants(model.SerializeToString(), file)
        return onnx.load(file)


def streamlined(graph: bytes) -> bytes:
    """Folded, and without the operator that ArcFace networks are slow for."""
    model = folded(graph)
    rewrite_prelus(model, _as_convolutions)
    return bytes(model.SerializeToString())


def rewrite_prelus(model: onnx.ModelProto, rewrite: Rewrite) -> None:
    """Those with a constant slope for each channel."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes: list[NodeProto] = []
    for node in model.graph.node:
        slopes = constants.get(node.input[1]) if node.op_type == "PRelu" else None
        if slopes and is_per_channel(list(slopes.dims)):
            nodes += rewrite(model, node, numpy_helper.to_array(slopes))
        else:
            nodes.append(node)
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    read = {name for node in nodes for name in node.input}
    for name in constants.keys() - read:
        model.graph.initializer.remove(constants[name])


def scaling(model: onnx.ModelProto, source: str, gains: Array, result: str) -> NodeProto:
    """A product with a gain for each channel. As a convolution, onnxruntime runs it fastest."""
    weights = numpy_helper.from_array(gains.reshape(-1, 1, 1, 1), f"{result}/gain")
    model.graph.initializer.append(weights)
    return helper.make_node("Conv", [source, weights.name], [result], group=gains.size)


def is_per_channel(shape: list[int]) -> bool:
    return len(shape) in (3, 4) and math.prod(shape) == shape[-3] > 1


def _as_convolutions(
    model: onnx.ModelProto, prelu: NodeProto, slopes: Array
) -> Iterator[NodeProto]:
    """PReLU(x) = a x + (1 - a) ReLU(x). onnxruntime keeps its blocked layout through these."""
    source, result = prelu.input[0], prelu.output[0]
    yield helper.make_node("Relu", [source], [f"{result}/relu"])
    yield scaling(model, source, slopes, f"{result}/all")
    yield scaling(model, f"{result}/relu", 1 - slopes, f"{result}/positive")
    yield helper.make_node("Add", [f"{result}/all", f"{result}/positive"], [result])
