"""Tables for people and JSON for scripts on standard output; progress on standard error."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def print_json(value: object) -> None:
    """Plain data and pydantic models alike."""
    from pydantic_core import to_jsonable_python

    click.echo(json.dumps(to_jsonable_python(value), indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headers = (Column(name, overflow="fold") for name in columns)
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    # Names are text, never markup. In a pipe, a row stays on one line.
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    with console.capture() as text:
        console.print(table)
    click.echo(text.get(), nl=False)  # Unlike the library, it copes with an ASCII locale.


def printable(value: object) -> str:
    """Text that cannot steer a terminal. None is blank."""
    text = "" if value is None else str(value)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def write_private(file: Path, data: bytes) -> None:
    """For files that hold faces: a new one is readable by its owner alone."""
    file.touch(mode=0o600)
    file.write_bytes(data)


def progress_bar(transient: bool = False) -> "Progress":
    """A context manager; it draws only on a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        transient=transient,
        disable=not console.is_terminal,
    )
