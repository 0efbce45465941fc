"""Seeded, threaded loops that report their progress."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class TrainingContext:
    seed: int = 0
    effort: float = 1.0
    """Scales the number of examples and trees."""
    on_step: Callable[[str], None] = field(default=lambda step: None)

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)

    def many(self, count: int) -> int:
        return max(1, round(count * self.effort))

    def each(
        self, work: Callable[[Item, Generator], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Map over the items. Each has its own generator, so threads do not change the result."""
        with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            return list(pool.map(work, items, self.rng.spawn(len(items))))
