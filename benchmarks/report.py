"""Write docs/measurements.md from the benchmarks' saved output.

    python -m benchmarks.report RESULTS

RESULTS holds each run's standard output as NAME.txt, under the names in `report.toml`. A first line
that starts with `$ ` replaces the command that is shown. `machine.txt` may describe the machine.
A run that is missing is left out, and named on standard error.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from mien_service.cli.paths import FOLDER, NEW_FILE

OUTLINE = Path(__file__).with_suffix(".toml")
PAGE = Path(__file__).parents[1] / "docs/measurements.md"
RUN = "python -m benchmarks."
_BOUND = re.compile(r" {2,}at (?:least|most) \S+$|^Missed:(?:\n  .+)+", re.MULTILINE)
_FOLDERS = re.compile(r"(?<![\w/])/(?:[\w.-]+/){2,}")


def saved(results: Path, name: str) -> str:
    """Without the bounds that it was held to, or the folders of the machine that ran it."""
    file = results / f"{name}.txt"
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    text = _FOLDERS.sub("", _BOUND.sub("", text))
    text = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")
    if not text:
        click.echo(f"No result: {file.name}", err=True)
    return text


def transcripts(results: Path, runs: dict[str, str]) -> Iterator[str]:
    for name, command in runs.items():
        output = saved(results, name)
        if output.startswith("$ "):
            command, _, output = output.removeprefix("$ ").removeprefix(RUN).partition("\n")
        if output:
            yield f"```text\n$ {RUN}{command}\n{output}\n```"


def paragraphs(results: Path, outline: dict[str, Any]) -> Iterator[str]:
    yield from ("# Measurements", outline["introduction"], saved(results, "machine"))
    for part, sections in outline["parts"].items():
        yield f"## {part}"
        for title, section in sections.items():
            if shown := list(transcripts(results, section["runs"])):
                yield from (f"### {title}", section["method"], *shown)


@click.command(help=__doc__)
@click.argument("results", type=FOLDER)
@click.option("--output", type=NEW_FILE, default=PAGE, help="Write it here instead.")
def main(results: Path, output: Path) -> None:
    outline = tomllib.loads(OUTLINE.read_text(encoding="utf-8"))
    text = "\n\n".join(each.strip() for each in paragraphs(results, outline) if each)
    output.write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
