"""dlib's two face networks, read from their files into plain convolutions.

A file names its layers but not how they are wired, so each reader knows its network's plan and
refuses any other. Normalisation layers are folded into the convolution before them.
"""

from dataclasses import dataclass, replace

import numpy as np

from mien_models.arrays import Floats
from mien_models.networks.dlib.stream import Stream

DESCRIPTOR_SIZE = 128
CHIP_SIDE = 150
WINDOW = 80
"""The side of the faces that the detector looks for, in its input's pixels."""

_BLOCKS = [
    *[(32, 1)] * 3,
    *[(64, 2), (64, 1), (64, 1), (64, 1)],
    *[(128, 2), (128, 1), (128, 1)],
    *[(256, 2), (256, 1), (256, 1)],
    (256, 2),
]
_DETECTOR_STAGES = [(16, 2), (32, 2), (32, 2), (45, 1), (45, 1), (45, 1)]


@dataclass(frozen=True)
class Convolution:
    weights: Floats
    """(outputs, inputs, side, side)."""
    bias: Floats
    stride: int
    padding: int

    def scaled(self, gain: Floats, offset: Floats) -> "Convolution":
        """The same, followed by `gain * x + offset` in each channel."""
        weights = self.weights * gain[:, None, None, None].astype(np.float64)
        return replace(self, weights=weights, bias=self.bias * gain.astype(np.float64) + offset)

    def on_pixels(self, mean: Floats) -> "Convolution":
        """The same for raw pixels in place of `(pixels - mean) / 256`. Needs no padding."""
        weights = self.weights / 256
        return replace(self, weights=weights, bias=self.bias - weights.sum(axis=(2, 3)) @ mean)


@dataclass(frozen=True)
class ResNet:
    stem: Convolution
    blocks: list[tuple[Convolution, Convolution]]
    projection: Floats
    """(256, 128): from the pooled channels to the descriptor."""


def read_resnet(data: bytes) -> ResNet:
    stream = Stream(data)
    stream.expect(1, b"loss_metric_2")
    stream.reals(2)
    stream.skip_versions()
    stream.expect(b"input_rgb_image_sized")
    mean = stream.reals(3)
    stream.expect(CHIP_SIDE, CHIP_SIDE)

    stem = _affine(stream, _convolution(stream, 3, 32, 7, 2)).on_pixels(mean)
    _plain(stream, b"relu_")
    _plain(stream, b"max_pool_2", 3, 3, 2, 2, 0, 0)
    blocks, inputs = [], 32
    for outputs, stride in _BLOCKS:
        first = _affine(stream, _convolution(stream, inputs, outputs, 3, stride))
        _plain(stream, b"relu_")
        second = _affine(stream, _convolution(stream, outputs, outputs, 3, 1))
        if stride == 2:
            _plain(stream, b"avg_pool_2", 2, 2, 2, 2, 0, 0)
        _plain(stream, b"add_prev_")
        _plain(stream, b"relu_")
        blocks.append((first, second))
        inputs = outputs
    _plain(stream, b"avg_pool_2", 0, 0, 1, 1, 0, 0)

    stream.expect(b"fc_2", DESCRIPTOR_SIZE, inputs)
    projection = _parameters(stream, inputs * DESCRIPTOR_SIZE).reshape(inputs, -1)
    stream.integers(10)  # Two views of the parameters.
    stream.expect(1)  # No bias.
    stream.reals(4)
    _skip_training_state(stream)
    stream.end()
    return ResNet(stem, blocks, projection)


def read_detector(data: bytes) -> list[Convolution]:
    """Every convolution but the last is followed by a rectifier."""
    stream = Stream(data)
    stream.expect(1, b"loss_mmod_", 1, WINDOW, WINDOW)
    stream.reals(7)  # The loss's settings.
    stream.skip_versions()
    stream.expect(b"input_rgb_image_pyramid")
    mean = stream.reals(3)

    layers, inputs = [], 3
    for outputs, stride in _DETECTOR_STAGES:
        layers.append(_batch_norm(stream, _convolution(stream, inputs, outputs, 5, stride)))
        _plain(stream, b"relu_")
        inputs = outputs
    layers.append(_convolution(stream, inputs, 1, 9, 1))
    stream.end()
    return [layers[0].on_pixels(mean), *layers[1:]]


def _convolution(stream: Stream, inputs: int, outputs: int, side: int, stride: int) -> Convolution:
    padding = side // 2 if stride == 1 else 0
    stream.expect(b"con_4")
    values = _parameters(stream, outputs * (inputs * side * side + 1))
    stream.expect(outputs, side, side, stride, stride, padding, padding)
    stream.integers(10)  # Two views of the parameters.
    stream.reals(4)  # Learning rates.
    _skip_training_state(stream)
    if inputs == 3:
        stream.expect(1)  # The innermost layer adds how many samples an image makes.
    weights = values[:-outputs].reshape(outputs, inputs, side, side)
    return Convolution(weights, values[-outputs:], stride, padding)


def _affine(stream: Stream, convolution: Convolution) -> Convolution:
    stream.expect(b"affine_")
    gain, offset = _gain_and_offset(stream, len(convolution.bias))
    stream.expect(0)  # One gain a channel.
    _skip_training_state(stream)
    return convolution.scaled(gain, offset)


def _batch_norm(stream: Stream, convolution: Convolution) -> Convolution:
    channels = len(convolution.bias)
    stream.expect(b"bn_con2")
    gain, offset = _gain_and_offset(stream, channels)
    _, _, mean, variance = (_parameters(stream, channels) for _ in range(4))
    stream.integers(2)  # How the running statistics were updated.
    spread = variance + stream.reals(5)[-1]  # After the learning rates comes epsilon.
    if (spread <= 0).any():
        stream.refuse("a variance is negative")
    _skip_training_state(stream)
    gain = gain / np.sqrt(spread)
    return convolution.scaled(gain, offset - gain * mean)


def _gain_and_offset(stream: Stream, channels: int) -> tuple[Floats, Floats]:
    values = _parameters(stream, 2 * channels)
    stream.integers(10)  # Two views of the parameters.
    return values[:channels], values[channels:]


def _plain(stream: Stream, name: bytes, *settings: int) -> None:
    stream.expect(name, *settings)
    _skip_training_state(stream)


def _parameters(stream: Stream, count: int) -> Floats:
    values = stream.tensor()
    if len(values) != count:
        stream.refuse(f"a layer has {len(values)} parameters in place of {count}")
    return values


def _skip_training_state(stream: Stream) -> None:
    stream.take(3)  # Flags.
    for _ in range(3):
        stream.tensor()
