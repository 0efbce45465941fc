"""Counting who passed, for each row of a table."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from benchmarks.targets import Targets

IN_TIME = 6
MOST_ATTACKS, LEAST_PEOPLE = 0.005, 0.95


class Tally:
    def __init__(self) -> None:
        self._rows = defaultdict[str, list[list[float]]](list)

    def add(self, rows: Iterable[str], seconds: Iterable[float | None]) -> None:
        """One person's or one run's challenges: the time of each that was passed."""
        times = [np.inf if each is None else each for each in seconds]
        for row in rows:
            self._rows[row].append(times)

    def show_people(self, targets: Targets | None = None, held: str = "") -> None:
        """The row `held` is held to the target."""
        print(f"\n| Who | People | Visits | Within {IN_TIME} s | Refused (BPCER) | Median time |")
        for row, people in sorted(self._rows.items()):
            times = np.concatenate(people)
            soon, refused = np.mean(times <= IN_TIME), np.isinf(times)
            figures = (
                f"{soon:.1%} | {refused.sum()} ({refused.mean():.1%}) | {np.median(times):.1f} s"
            )
            print(f"| {row} | {len(people)} | {len(times)} | {figures} |")
            if targets and row == held:
                targets.at_least(f"{row}, within {IN_TIME} s", float(soon), LEAST_PEOPLE)

    def show_attacks(self, targets: Targets | None = None) -> None:
        print("\n| Attack | Runs | Challenges | Passed (APCER) | By the best run |")
        for row, runs in sorted(self._rows.items()):
            passed = np.isfinite(runs)
            figures = f"{passed.sum()} ({passed.mean():.2%}) | {passed.mean(axis=1).max():.1%}"
            print(f"| {row} | {len(runs)} | {passed.size} | {figures} |")
            if targets:
                targets.at_most(row, float(passed.mean()), MOST_ATTACKS)
