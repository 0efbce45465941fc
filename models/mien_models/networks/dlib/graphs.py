"""dlib's networks written as ONNX graphs, in floats or in 8-bit integers.

Every graph takes one RGB image as uint8 (1, height, width, 3) and gives floats.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from mien_models.arrays import Array, Floats
from mien_models.networks.dlib.layers import CHIP_SIDE, Convolution, ResNet

_RUNTIME = "com.microsoft"


@dataclass(frozen=True)
class Value:
    """An activation. In an integer graph it means `scale * (stored - zero)`."""

    name: str
    scale: float = 1.0
    zero: int = 0


class FloatGraph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self.measured: list[Value] = []
        """The activations whose ranges an `IntegerGraph` of the same network needs, in order."""

    def node(self, operator: str, *inputs: Value | Array, **attributes: Any) -> Value:
        names = [item.name if isinstance(item, Value) else self._constant(item) for item in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return Value(output)

    def pixels(self) -> Value:
        planes = self.node("Transpose", Value("pixels"), perm=(0, 3, 1, 2))
        return self._from_bytes(planes)

    def convolve(self, x: Value, layer: Convolution, *, rectify: bool) -> Value:
        parameters = layer.weights.astype(np.float32), layer.bias.astype(np.float32)
        return self._activate(self.node("Conv", x, *parameters, **_geometry(layer)), rectify)

    def add_and_rectify(self, a: Value, b: Value) -> Value:
        return self._activate(self.node("Add", a, b), rectify=True)

    def max_pool(self, x: Value) -> Value:
        pooled = self.node("MaxPool", x, kernel_shape=(3, 3), strides=(2, 2))
        return Value(pooled.name, x.scale, x.zero)

    def pad(self, x: Value, count: int) -> Value:
        """Zeros below and to the right."""
        padded = self.node("Pad", x, np.array([0] * 6 + [count] * 2, np.int64), self._zero(x))
        return Value(padded.name, x.scale, x.zero)

    def floats(self, x: Value) -> Value:
        return x

    def serialise(self, *outputs: Value) -> bytes:
        pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, (1, "h", "w", 3))
        results = [helper.make_tensor_value_info(y.name, TensorProto.FLOAT, None) for y in outputs]
        graph = helper.make_graph(self._nodes, "network", [pixels], results, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return bytes(model.SerializeToString())

    def _from_bytes(self, x: Value) -> Value:
        return self.node("Cast", x, to=TensorProto.FLOAT)

    def _zero(self, x: Value) -> Array:
        return np.array(0, np.float32)

    def _activate(self, x: Value, rectify: bool) -> Value:
        self.measured.append(self.node("Relu", x) if rectify else x)
        return self.measured[-1]

    def _constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


class IntegerGraph(FloatGraph):
    """Rectifiers cost nothing here: a range that starts at zero clips what is negative."""

    def __init__(self, ranges: Floats) -> None:
        """`ranges` (n, 2) holds the least and greatest value of each measured activation."""
        super().__init__()
        self._ranges = iter(ranges)

    def convolve(self, x: Value, layer: Convolution, *, rectify: bool) -> Value:
        largest = np.abs(layer.weights).max(axis=(1, 2, 3))
        steps = (np.maximum(largest, 1e-3 * largest.max()) / 127).astype(np.float32)
        weights = np.rint(layer.weights / steps[:, None, None, None]).astype(np.int8)
        bias = np.rint(layer.bias / (steps * x.scale)).astype(np.int32)
        kernel = weights, steps, np.zeros(len(steps), np.int8)
        y = self._next_range()
        operands = x, *self._coding(x), *kernel, *self._coding(y), bias
        return Value(self.node("QLinearConv", *operands, **_geometry(layer)).name, y.scale, y.zero)

    def add_and_rectify(self, a: Value, b: Value) -> Value:
        y = self._next_range()
        operands = a, *self._coding(a), b, *self._coding(b), *self._coding(y)
        return Value(self.node("QLinearAdd", *operands, domain=_RUNTIME).name, y.scale, y.zero)

    def floats(self, x: Value) -> Value:
        return self.node("DequantizeLinear", x, *self._coding(x))

    def _from_bytes(self, x: Value) -> Value:
        return x

    def _zero(self, x: Value) -> Array:
        return np.array(x.zero, np.uint8)

    def _coding(self, x: Value) -> tuple[Array, Array]:
        return np.array(x.scale, np.float32), self._zero(x)

    def _next_range(self) -> Value:
        low, high = next(self._ranges)
        scale = float(max(high, 0) - min(low, 0)) / 255
        return Value("", scale, round(-min(low, 0) / scale))


def write_resnet(graph: FloatGraph, net: ResNet) -> Value:
    """Up to the pooled channels, which tell covered and poor photos better than dlib's output."""
    x = graph.max_pool(graph.convolve(graph.pixels(), net.stem, rectify=True))
    side = ((CHIP_SIDE - 7) // 2 - 2) // 2 + 1
    for first, second in net.blocks:
        y = graph.convolve(graph.convolve(x, first, rectify=True), second, rectify=False)
        if first.stride == 2:
            x = graph.convolve(x, _shortcut(*first.weights.shape[:2]), rectify=True)
            if side % 2 == 0:  # The branch comes out a pixel short, and dlib adds as if padded.
                y = graph.pad(y, 1)
            side //= 2
        x = graph.add_and_rectify(x, y)
    return graph.node("ReduceMean", graph.floats(x), axes=(2, 3), keepdims=0)


def write_detector(graph: FloatGraph, layers: Sequence[Convolution]) -> Value:
    x = graph.pixels()
    for layer in layers:
        x = graph.convolve(x, layer, rectify=layer is not layers[-1])
    return graph.floats(x)


def _shortcut(outputs: int, inputs: int) -> Convolution:
    """Averages 2x2 pixels and appends empty channels."""
    weights = np.eye(outputs, inputs)[:, :, None, None] * np.full((2, 2), 0.25)
    return Convolution(weights, np.zeros(outputs), stride=2, padding=0)


def _geometry(layer: Convolution) -> dict[str, list[int]]:
    return {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
