"""Printing figures, and holding them against their targets."""

from collections.abc import Iterable
from dataclasses import dataclass

import click

from benchmarks.targets import Targets


@dataclass(frozen=True)
class Figure:
    what: str
    """If it is indented, it belongs to the figure above."""
    value: float
    at_least: float | None = None
    at_most: float | None = None


def report(targets: Targets, title: str, figures: Iterable[Figure]) -> None:
    click.echo(f"\n{title}")
    topic = ""
    for figure in figures:
        is_detail = figure.what.startswith(" ")
        topic = topic if is_detail else f"{title}: {figure.what}"
        what, target = topic + figure.what * is_detail, ""
        if figure.at_least is not None:
            targets.at_least(what, figure.value, figure.at_least)
            target = f"at least {figure.at_least:.3g}"
        if figure.at_most is not None:
            targets.at_most(what, figure.value, figure.at_most)
            target = f"at most {figure.at_most:.3g}"
        click.echo(f"  {figure.what:<60}{figure.value:>9.2f}  {target}")
