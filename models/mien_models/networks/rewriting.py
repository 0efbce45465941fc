"""Rewriting ONNX graphs so that they run faster, with the same results."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import NodeProto, helper, numpy_helper

from mien_models.arrays import Array
from mien_models.networks.runtime import fold_constants, refusing


def streamlined(graph: bytes) -> bytes:
    """With its constants folded, and without the operator that ArcFace networks are slow for."""
    with refusing("is not a usable ONNX graph"), tempfile.TemporaryDirectory() as folder:
        model, folded = onnx.load_from_string(graph), Path(folder, "folded.onnx")
        # Weights that are also listed as inputs could be overridden, so they would not be folded.
        weights = {tensor.name for tensor in model.graph.initializer}
        inputs = [each for each in model.graph.input if each.name not in weights]
        del model.graph.input[:]
        model.graph.input.extend(inputs)
        model.ir_version = max(model.ir_version, 4)
        fold_constants(model.SerializeToString(), folded)
        model = onnx.load(folded)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes: list[NodeProto] = []
    for node in model.graph.node:
        slopes = constants.get(node.input[1]) if node.op_type == "PRelu" else None
        if slopes and _is_per_channel(list(slopes.dims)):
            nodes += _as_convolutions(model, node, numpy_helper.to_array(slopes))
        else:
            nodes.append(node)
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return bytes(model.SerializeToString())


def for_any_size(graph: bytes) -> bytes:
    """A fully convolutional graph, without the picture size that its file declares."""
    model = onnx.load_from_string(graph)
    sides = model.graph.input[0].type.tensor_type.shape.dim[2:]
    sides[0].dim_param, sides[1].dim_param = "height", "width"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


def _is_per_channel(shape: list[int]) -> bool:
    return len(shape) in (3, 4) and math.prod(shape) == shape[-3] > 1


def _as_convolutions(
    model: onnx.ModelProto, prelu: NodeProto, slopes: Array
) -> Iterator[NodeProto]:
    """PReLU(x) = a x + (1 - a) ReLU(x). onnxruntime keeps its blocked layout through these."""
    source, result = prelu.input[0], prelu.output[0]
    yield helper.make_node("Relu", [source], [f"{result}/relu"])
    for part, value, gain in (("all", source, slopes), ("positive", f"{result}/relu", 1 - slopes)):
        weights = numpy_helper.from_array(gain.reshape(-1, 1, 1, 1), f"{result}/{part}/gain")
        model.graph.initializer.append(weights)
        yield helper.make_node("Conv", [value, weights.name], [f"{result}/{part}"], group=gain.size)
    yield helper.make_node("Add", [f"{result}/all", f"{result}/positive"], [result])
