"""Cross-layer equalisation (Nagel and others, 2019), which leaves a graph's answers as they were.

All the channels of a tensor share one range of integers, so a weak channel would get few of them.
A rectifier lets a factor through, so each channel can be scaled in the convolution before it and
scaled back in those after it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import NodeProto, numpy_helper

from mien_models.arrays import Array, Floats
from mien_models.networks.rewriting import is_per_channel
from mien_models.networks.runtime import Session

STRENGTH = 0.9
"""The power of the factor that would make all channels' ranges equal."""
WEAKEST = 1e-3
"""Of the strongest channel. One that the samples hardly excite is not raised beyond this."""
HEADROOM = 1.2
"""Photos excite a network somewhat more than the samples do."""


@dataclass(frozen=True)
class _Link:
    before: NodeProto
    rectifier: NodeProto
    after: list[NodeProto]


def equalise(model: onnx.ModelProto, samples: Sequence[Array]) -> set[str]:
    """Returns the outputs of the rectifiers that it reached.

    Their inputs, outputs and slopes then all lie between -1 and 1.
    """
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}

    def read(name: str) -> Floats:
        return numpy_helper.to_array(tensors[name])

    def write(name: str, values: Floats) -> None:
        tensors[name].CopyFrom(numpy_helper.from_array(values.astype(np.float32), name))

    links = list(_links(model))
    for link, peaks in zip(links, _peaks(model, links, samples), strict=True):
        shares = np.maximum(peaks / (top := peaks.max() + 1e-12), WEAKEST)
        back = HEADROOM * top * shares**STRENGTH
        gains = 1 / back
        if link.rectifier.op_type == "PRelu":
            # With slope a, PReLU(x) is -a times that of -x with slope 1 / a.
            slopes = read(link.rectifier.input[1])
            write(link.rectifier.input[1], slopes / np.maximum(slopes**2, 1))
            steep = np.abs(slopes.ravel()) > 1
            gains[steep] *= -1
            back[steep] *= -slopes.ravel()[steep]
        for name in link.before.input[1:]:
            write(name, (read(name).T * gains).T)
        for node in link.after:
            weights = read(node.input[1])
            groups = len(back) // weights.shape[1]
            by_output = np.repeat(back.reshape(groups, -1), len(weights) // groups, axis=0)
            write(node.input[1], weights * by_output[..., None, None])
    return {link.rectifier.output[0] for link in links}


def _links(model: onnx.ModelProto) -> Iterator[_Link]:
    """Each rectifier that lies between convolutions alone, whose weights are their own."""
    readers: dict[str, list[NodeProto]] = {}
    for node in model.graph.node:
        for name in node.input:
            readers.setdefault(name, []).append(node)
    shapes = {tensor.name: list(tensor.dims) for tensor in model.graph.initializer}

    def can_be_scaled(node: NodeProto, *kinds: str) -> bool:
        own = all(name in shapes and len(readers[name]) == 1 for name in node.input[1:])
        if not own or node.op_type not in kinds:
            return False
        if node.op_type == "PRelu":
            return is_per_channel(shapes[node.input[1]])
        return node.op_type == "Relu" or len(shapes[node.input[1]]) == 4

    for before in model.graph.node:
        between = readers.get(before.output[0], [])
        if can_be_scaled(before, "Conv") and len(between) == 1:
            after = readers.get(between[0].output[0], [])
            linear = after and all(can_be_scaled(node, "Conv") for node in after)
            if linear and can_be_scaled(between[0], "PRelu", "Relu"):
                yield _Link(before, between[0], after)


def _peaks(model: onnx.ModelProto, links: list[_Link], samples: Sequence[Array]) -> list[Floats]:
    """The greatest magnitude in each channel that goes into each rectifier."""
    tapped = onnx.ModelProto()
    tapped.CopyFrom(model)
    tapped.graph.output.extend(onnx.ValueInfoProto(name=link.before.output[0]) for link in links)
    session, first = Session(tapped.SerializeToString()), len(model.graph.output)
    each = [[np.abs(x).max(axis=(1, 2)) for x in session.run(s)[first:]] for s in samples]
    return [np.max(layer, axis=0) for layer in zip(*each, strict=True)]
