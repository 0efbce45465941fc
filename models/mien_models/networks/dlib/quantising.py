"""From a network's layers to its two graphs: one exact, one three times as fast."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from mien_models.arrays import Pixels
from mien_models.networks.dlib.graphs import FloatGraph, IntegerGraph, Value
from mien_models.networks.runtime import Network, Quantised, Session

Layers = TypeVar("Layers")

HEADROOM = 1.35
"""Photos excite a network somewhat more than the samples do."""


def build_network(
    write: Callable[[FloatGraph, Layers], Value], layers: Layers, samples: Sequence[Pixels]
) -> Network:
    """The integers' ranges are those that the `samples` reach."""
    exact = FloatGraph()
    output = write(exact, layers)
    session = Session(exact.serialise(output, *exact.measured))
    extremes = np.array([[(x.min(), x.max()) for x in session.run(s)[1:]] for s in samples])
    ranges = np.column_stack([extremes[..., 0].min(axis=0), extremes[..., 1].max(axis=0)])

    fast = IntegerGraph(ranges * HEADROOM)
    quantised = Quantised(
        fast.serialise(write(fast, layers)), samples[0], session.run(samples[0])[0]
    )
    return Network(exact.serialise(output), quantised)
