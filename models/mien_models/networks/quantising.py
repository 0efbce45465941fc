"""From any ONNX graph to its two forms: one in floats, and a faster one in 8-bit integers."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, helper
from onnxruntime import quantization

from mien_models.arrays import Array
from mien_models.errors import ModelError
from mien_models.networks.equalising import equalise
from mien_models.networks.rewriting import folded, rewrite_prelus, scaling
from mien_models.networks.runtime import Network, Quantised, Session, drift_of, refusing

TOLERANCE = 0.15
"""Between unit vectors, a drift of this much is a cosine of 0.99."""
HELD_OUT = 4
"""One sample in so many sets no range, and measures the drift."""
_STEP = np.array(1 / 127, np.float32)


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
    equalised, zero_points = equalise(model, samples), dict[str, int]()

    def as_sum(model: onnx.ModelProto, prelu: NodeProto, slopes: Array) -> Iterator[NodeProto]:
        """PReLU(x) = x + ReLU((a - 1) x) if a <= 1. onnxruntime has no PReLU in integers."""
        source, result = prelu.input[0], prelu.output[0]
        if result not in equalised:
            yield prelu
            return
        scaled, lift = f"{result}/scaled", f"{result}/lift"
        yield scaling(model, source, slopes - 1, scaled)
        yield helper.make_node("Relu", [scaled], [lift])
        yield helper.make_node("Add", [source, lift], [result])
        # With one step for all four, the sum adds no rounding.
        zero_points.update({source: 128, result: 128, scaled: 0, lift: 0})

    rewrite_prelus(model, as_sum)
    for number, node in enumerate(model.graph.node):
        node.name = str(number)  # The quantiser derives its own names from these.
    helper.set_model_props(model, {"onnx.quant.pre_process": "onnxruntime.quant"})
    overrides = {
        name: [{"scale": _STEP, "zero_point": np.array(zero_point, np.uint8)}]
        for name, zero_point in zero_points.items()
    }
    with refusing("cannot be quantised"), tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            file := Path(folder, "integers.onnx"),
            _Samples(model.graph.input[0].name, samples),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add", "Gemm"],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"TensorQuantOverrides": overrides},
        )
        return file.read_bytes()
