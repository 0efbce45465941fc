"""From any ONNX graph to its two forms: one in floats, and a faster one in 8-bit integers."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper, version_converter
from onnxruntime import quantization

from mien_models.arrays import Array, Floats
from mien_models.errors import ModelError
from mien_models.networks.equalising import WEAKEST, equalise
from mien_models.networks.rewriting import folded, rewrite_prelus, scaling
from mien_models.networks.runtime import Network, Quantised, Session, drift_of, refusing

TOLERANCE = 0.15
"""Between unit vectors, a drift of this much is a cosine of 0.99."""
HELD_OUT = 4
"""One sample in so many sets no range, and measures the drift."""
INTEGER_MAX = 12
"""The operator set from which `Max` takes integers."""
_UNIT = {"scale": np.array(1 / 127, np.float32), "zero_point": np.array(128, np.uint8)}


def with_integers(network: Network, graph: bytes, samples: Sequence[Array]) -> Network:
    """The network of `graph`, with integers whose ranges are those that the `samples` reach.

    It stays as it is if they drift, or if the graph has something that cannot be quantised.
    """
    trials = samples[::HELD_OUT]
    with suppress(ModelError):
        integers = quantise(graph, [s for n, s in enumerate(samples) if n % HELD_OUT])
        session, answers = Session(integers, unsigned=True), list(map(network, trials))
        drifts = list(map(drift_of, (session.run(trial)[0] for trial in trials), answers))
        if np.mean(drifts) <= TOLERANCE:
            typical = np.argsort(drifts)[len(drifts) // 2]
            quantised = Quantised(integers, trials[typical], answers[typical], TOLERANCE)
            return replace(network, quantised=quantised)
    return network


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, name: str, samples: Sequence[Array]) -> None:
        self._batches = ({name: sample[None]} for sample in samples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._batches, None)


def quantise(graph: bytes, samples: Sequence[Array]) -> bytes:
    model = folded(graph)
    equalised, tensors = equalise(model, samples), list[str]()

    def as_maximum(model: onnx.ModelProto, prelu: NodeProto, slopes: Array) -> Iterator[NodeProto]:
        """PReLU(x) = max(x, a x) if a <= 1. onnxruntime has no PReLU in integers."""
        source, result = prelu.input[0], prelu.output[0]
        if result not in equalised:
            yield prelu
            return
        yield scaling(model, source, slopes, scaled := f"{result}/scaled")
        yield helper.make_node("Max", [source, scaled], [result])
        tensors.extend((source, scaled, result))

    rewrite_prelus(model, as_maximum)
    for number, node in enumerate(model.graph.node):
        node.name = str(number)  # The quantiser derives its own names from these.
    overrides = {name: [dict(_UNIT)] for name in tensors} | _weight_scales(model.graph)
    with refusing("cannot be quantised"), tempfile.TemporaryDirectory() as folder:
        if next(each.version for each in model.opset_import if not each.domain) < INTEGER_MAX:
            model = version_converter.convert_version(model, INTEGER_MAX)
        helper.set_model_props(model, {"onnx.quant.pre_process": "onnxruntime.quant"})
        quantization.quantize_static(
            model,
            file := Path(folder, "integers.onnx"),
            _Samples(model.graph.input[0].name, samples),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add", "Gemm"],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"TensorQuantOverrides": overrides},
        )
        integers = onnx.load(file)
    _keep_integers(integers.graph, equalised)
    return bytes(integers.SerializeToString())


def _weight_scales(graph: onnx.GraphProto) -> dict[str, list[dict[str, Any]]]:
    """Of the convolutions. Other operators' weights get seven bits."""
    convolved = {node.input[1] for node in graph.node if node.op_type == "Conv"}
    return {
        tensor.name: [
            {"axis": 0, "scale": np.array(step), "zero_point": np.array(0, np.int8)}
            for step in _weight_steps(numpy_helper.to_array(tensor))
        ]
        for tensor in graph.initializer
        if tensor.name in convolved
    }


def _weight_steps(weights: Floats) -> Floats:
    """For each output of a convolution, the finest step whose sums are exact without VNNI.

    Such an x86 processor adds the products of two adjacent channels in 16 bits, so their two
    weights together must fit in eight.
    """
    peaks, channels = np.abs(weights).max(axis=(1, 2, 3)), weights.shape[1]
    if channels % 2 == 0:
        peaks = np.maximum(peaks, np.abs(weights[:, ::2] + weights[:, 1::2]).max(axis=(1, 2, 3)))
    elif channels > 1:
        peaks *= 2
    return np.asarray(np.maximum(peaks, WEAKEST * peaks.max()) / 127, np.float32)


def _keep_integers(graph: onnx.GraphProto, maxima: set[str]) -> None:
    """These compare integers of one scale, which the quantiser converts to floats and back."""
    nodes = list(graph.node)
    maker = {node.output[0]: node for node in nodes}
    for after in [n for n in nodes if n.op_type == "QuantizeLinear" and n.input[0] in maxima]:
        maximum = maker[after.input[0]]
        before = [maker[name] for name in maximum.input]
        maximum.input[:] = [node.input[0] for node in before]
        maximum.output[:] = after.output
        for node in (*before, after):
            graph.node.remove(node)
