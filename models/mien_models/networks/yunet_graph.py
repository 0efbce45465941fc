"""From YuNet's published graph to the one that Mien runs, which gives the same answers sooner."""

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from mien_models.networks.runtime import Network
from mien_models.networks.yunet import STRIDES, YuNet

HEADS = ("cls", "obj", "bbox", "kps")
"""Each is a pointwise convolution and then a depthwise one. Together they have 16 channels, which
is the block that onnxruntime computes at once, so four joined heads cost what one did."""


def yunet_of(graph: bytes) -> YuNet:
    """For pictures of any size, with one output for each stride."""
    model = onnx.load_from_string(graph)
    (source,), nodes = model.graph.input, list(model.graph.node)
    sides = source.type.tensor_type.shape.dim[2:]
    sides[0].dim_param, sides[1].dim_param = "height", "width"
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    makers = {node.output[0]: node for node in nodes}

    def convolution_before(name: str) -> NodeProto:
        node = makers[name]
        nodes.remove(node)
        return node if node.op_type == "Conv" else convolution_before(node.input[0])

    def joined(layers: list[NodeProto], source: str, result: str, **shape: object) -> NodeProto:
        names = f"{result}/kernel", f"{result}/bias"
        for place, name in enumerate(names, 1):
            parts = [numpy_helper.to_array(weights[layer.input[place]]) for layer in layers]
            weights[name] = numpy_helper.from_array(np.concatenate(parts), name)
        return helper.make_node("Conv", [source, *names], [result], **shape)  # type: ignore[arg-type]

    results = [f"heads_{stride}" for stride in STRIDES]
    for stride, result in zip(STRIDES, results, strict=True):
        depthwise = [convolution_before(f"{head}_{stride}") for head in HEADS]
        pointwise = [convolution_before(layer.input[0]) for layer in depthwise]
        nodes.append(joined(pointwise, pointwise[0].input[0], between := f"{result}/pointwise"))
        nodes.append(joined(depthwise, between, result, group=16, pads=[1] * 4))
    read = {name for node in nodes for name in node.input}
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results]
    kept = [tensor for name, tensor in weights.items() if name in read]
    model.graph.CopyFrom(helper.make_graph(nodes, "yunet", [source], outputs, kept))
    return YuNet(Network(model.SerializeToString()))
