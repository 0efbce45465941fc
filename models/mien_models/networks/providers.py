"""Which of onnxruntime's execution providers runs this process's networks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

CPU = "CPUExecutionProvider"
_SUFFIX = "ExecutionProvider"

_chosen = CPU


class MissingProvider(Exception):
    """It is a fault of the machine, not of a model."""


def choose_provider(name: str) -> None:
    """Before any network is loaded. `cuda` stands for `CUDAExecutionProvider`, and so on."""
    global _chosen
    if _short(name) == _short(CPU):
        _chosen = CPU
        return
    import onnxruntime

    _chosen = require_provider(name, onnxruntime.get_available_providers())


def chosen_provider() -> str:
    return _chosen


def require_provider(name: str, offered: Sequence[str]) -> str:
    """Its full name. Where one is missing, onnxruntime would only warn and run on the CPU."""
    for provider in offered:
        if _short(provider) == _short(name):
            return provider
    raise MissingProvider(
        f"onnxruntime cannot use the provider {name!r} here, only "
        f"{', '.join(map(_short, offered))}. Install the build of onnxruntime that has it, such as "
        "onnxruntime-gpu or onnxruntime-openvino, and the drivers that it needs."
    )


@contextmanager
def starting(provider: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise MissingProvider(f"{provider} cannot load the network here: {error}") from error


def _short(name: str) -> str:
    return name.lower().removesuffix(_SUFFIX.lower())
