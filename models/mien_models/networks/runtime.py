"""Running an ONNX graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.bundle.components import component
from mien_models.errors import ModelError
from mien_models.networks.cores import has_idle_core
from mien_models.networks.providers import CPU, chosen_provider, require_provider, starting

_FATAL_ONLY = 4


class Session:
    """A loaded graph of one input. Threads may share it.

    With `unsigned` weights, no graph's integer sums saturate on x86 processors that lack VNNI.
    They take longer, even on those that have it.
    """

    def __init__(self, graph: bytes, provider: str = CPU, *, unsigned: bool = False) -> None:
        on_cpu = provider == CPU
        with refusing("is not a usable ONNX graph") if on_cpu else starting(provider):
            self._session = _open(graph, provider, unsigned=unsigned)
            (source,) = self._session.get_inputs()
        require_provider(provider, self._session.get_providers())
        self._open_on_two = partial(_open, graph, CPU, unsigned, threads=2) if on_cpu else None
        self._input: str = source.name
        self.input_shape: list[int | str | None] = source.shape
        self.provider = provider
        self.drift: float | None = None
        """Of a graph in integers, on this processor."""

    def run(self, image: Array) -> list[Floats]:
        """Every output for a batch of this one image."""
        session = self._on_two_cores if has_idle_core() else self._session
        with refusing("failed on its input"):
            return [output[0] for output in session.run(None, {self._input: image[None]})]

    @cached_property
    def _on_two_cores(self) -> Any:
        return self._open_on_two() if self._open_on_two else self._session


@component("quantised-graph", "graph trial answer tolerance?")
@dataclass(frozen=True)
class Quantised:
    """A graph in 8-bit integers, with an input to try it on and the float graph's answer."""

    graph: bytes
    trial: Array
    answer: Floats
    tolerance: float = 0.08
    """The greatest drift at which it is used."""

    def load(self) -> Session | None:
        """With signed weights if they answer as well here. None if it drifts either way."""
        exact, fast = self._tried(unsigned=True), self._tried(unsigned=False)
        session, drift = fast if np.isclose(fast[1], exact[1]) else exact
        session.drift = drift
        return session if drift <= self.tolerance else None

    def _tried(self, unsigned: bool) -> tuple[Session, float]:
        session = Session(self.graph, unsigned=unsigned)
        return session, drift_of(session.run(self.trial)[0], self.answer)


@component("onnx-network", "graph quantised")
@dataclass(frozen=True)
class Network:
    graph: bytes
    """An ONNX file."""
    quantised: Quantised | None = None
    """Its operators are those of onnxruntime's own provider, so any other runs the floats."""

    def __call__(self, image: Array) -> Floats:
        return self.session.run(image)[0]

    def lean(self) -> "Network":
        """For this machine alone: without its float graph, if the integers run here."""
        if self.quantised and self.session.drift is not None:
            return Network(self.quantised.graph, self.quantised)
        return self

    @cached_property
    def session(self) -> Session:
        provider = chosen_provider()
        fast = self.quantised.load() if self.quantised and provider == CPU else None
        return fast or Session(self.graph, provider)


def drift_of(answer: Floats, exact: Floats) -> float:
    """How far an answer lies from the float graph's, as a share of that one's length."""
    return float(np.linalg.norm(answer - exact) / (np.linalg.norm(exact) + 1e-12))


def fold_constants(graph: bytes, target: Path) -> None:
    """Write the graph as onnxruntime simplifies it for any processor."""
    _open(graph, CPU, save_to=target)


def _open(
    graph: bytes,
    provider: str,
    unsigned: bool = False,
    save_to: Path | None = None,
    threads: int = 1,
) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # A second thread gains only if it spins between layers. It must rest between runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned)))
    options.enable_cpu_mem_arena = False  # It would keep the largest picture's memory for ever.
    options.log_severity_level = _FATAL_ONLY  # Errors are raised as well as logged.
    if save_to:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(save_to)
    return onnxruntime.InferenceSession(graph, options, [provider], enable_fallback=False)


@contextmanager
def refusing(fault: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ModelError(f"The network {fault}: {error}") from error
