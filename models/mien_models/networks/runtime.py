"""Running an ONNX graph on the calling thread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mien_models.arrays import Array, Floats, Pixels
from mien_models.bundle.components import component
from mien_models.errors import ModelError

MAX_DRIFT = 0.08
"""How far the integer graph's answer may lie from the float graph's, as a share of its length."""
_FATAL_ONLY = 4


class Session:
    """A loaded graph of one input. Threads may share it."""

    def __init__(self, graph: bytes) -> None:
        with refusing("is not a usable ONNX graph"):
            self._session = _open(graph)
            (source,) = self._session.get_inputs()
        self._input: str = source.name
        self.input_shape: list[int | str | None] = source.shape

    def run(self, image: Array) -> list[Floats]:
        """Every output for a batch of this one image."""
        with refusing("failed on its input"):
            return [output[0] for output in self._session.run(None, {self._input: image[None]})]


@component("quantised-graph", "graph trial answer")
@dataclass(frozen=True)
class Quantised:
    """A graph in 8-bit integers, with a picture to try it on and the float graph's answer."""

    graph: bytes
    trial: Pixels
    answer: Floats

    def load(self) -> Session | None:
        """None if its answer drifts on this processor."""
        session = Session(self.graph)
        drift = np.linalg.norm(session.run(self.trial)[0] - self.answer)
        return session if drift <= MAX_DRIFT * np.linalg.norm(self.answer) else None


@component("onnx-network", "graph quantised")
@dataclass(frozen=True)
class Network:
    graph: bytes
    """An ONNX file."""
    quantised: Quantised | None = None

    def __call__(self, image: Array) -> Floats:
        return self.session.run(image)[0]

    @cached_property
    def session(self) -> Session:
        fast = self.quantised.load() if self.quantised else None
        return fast or Session(self.graph)


def fold_constants(graph: bytes, target: Path) -> None:
    """Write the graph as onnxruntime simplifies it for any processor."""
    _open(graph, target)


def _open(graph: bytes, save_to: Path | None = None) -> Any:
    # Read as onnxruntime loads. Without it, the library reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Without it, integer sums saturate on x86 processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.enable_cpu_mem_arena = False  # It would keep the largest picture's memory for ever.
    options.log_severity_level = _FATAL_ONLY  # Errors are raised as well as logged.
    if save_to:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(save_to)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


@contextmanager
def refusing(fault: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ModelError(f"The network {fault}: {error}") from error
