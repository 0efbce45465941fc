"""An embedder's graphs timed alone, beside a stand-in that has SFace's layers and random weights.

    python -m benchmarks.speed.embedders EMBEDDER

The stand-in is MobileNet v1 as SFace uses it. It has SFace's cost, and says nothing of its drift.
Times are the medians of one thread's processor time.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from mien_models.networks.quantising import quantise
from mien_models.networks.rewriting import streamlined
from mien_models.networks.runtime import Session
from mien_service.cli.output import print_table
from mien_service.cli.paths import FILE

BLOCKS = (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5
LAST_BLOCKS = (1024, 2), (1024, 1)
"""The channels and the stride of each depthwise separable convolution."""
SHAPE = 3, 112, 112
ROUNDS, TURN = 8, 5


def sface_stand_in() -> bytes:
    rng, nodes, weights = np.random.default_rng(0), [], []

    def layer(kind: str, *constants: np.ndarray, **attributes: object) -> None:
        names = [f"weight{len(weights) + n}" for n in range(len(constants))]
        weights.extend(map(numpy_helper.from_array, map(np.float32, constants), names))
        source, result = f"value{len(nodes)}", f"value{len(nodes) + 1}"
        nodes.append(helper.make_node(kind, [source, *names], [result], **attributes))

    def convolution(inputs: int, outputs: int, side: int, stride: int, group: int = 1) -> None:
        shape = outputs, inputs // group, side, side
        kernel = rng.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape)
        geometry = {"kernel_shape": [side] * 2, "pads": [side // 2] * 4, "strides": [stride] * 2}
        layer("Conv", kernel, np.zeros(outputs), group=group, **geometry)
        layer("PRelu", rng.uniform(0, 0.5, (outputs, 1, 1)))

    convolution(3, channels := 32, 3, 1)
    for outputs, stride in (*BLOCKS, *LAST_BLOCKS):
        convolution(channels, channels, 3, stride, group=channels)
        convolution(channels, channels := outputs, 1, 1)
    layer("Flatten")
    layer("Gemm", rng.normal(0, 0.01, (128, channels * 7 * 7)), np.zeros(128), transB=1)
    source, result = (
        [helper.make_tensor_value_info(f"value{number}", TensorProto.FLOAT, (1, *shape))]
        for number, shape in ((0, SHAPE), (len(nodes), (128,)))
    )
    graph = helper.make_graph(nodes, "stand-in", source, result, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6)
    return model.SerializeToString()


def milliseconds(graph: bytes) -> dict[str, float]:
    samples = np.random.default_rng(0).uniform(0, 255, (4, *SHAPE)).astype(np.float32)
    integers = quantise(graph, list(samples))
    opencv = cv2.dnn.readNetFromONNX(np.frombuffer(graph, np.uint8))
    runs: dict[str, Callable[[], object]] = {
        "OpenCV": lambda: (opencv.setInput(samples[:1]), opencv.forward()),
        "Float": partial(Session(streamlined(graph)).run, samples[0]),
        "int8": partial(Session(integers).run, samples[0]),
        "int8, unsigned": partial(Session(integers, unsigned=True).run, samples[0]),
    }
    times = {name: [] for name in runs}
    for name in [name for name in runs for _ in range(TURN)] * ROUNDS:
        started = time.thread_time()
        runs[name]()
        times[name].append(1000 * (time.thread_time() - started))
    return {name: float(np.median(each)) for name, each in times.items()}


@click.command(help=__doc__)
@click.argument("embedder", type=FILE)
def main(embedder: Path) -> None:
    cv2.setNumThreads(1)
    rows = []
    for name, graph in ((embedder.name, embedder.read_bytes()), ("stand-in", sface_stand_in())):
        times = milliseconds(graph)
        rows.append([name, f"{len(graph) / 1e6:.1f}", *(f"{ms:.1f}" for ms in times.values())])
    print_table(["Network", "MB", *(f"{name}, ms" for name in times)], rows)


if __name__ == "__main__":
    main()
