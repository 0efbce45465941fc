"""`mien backup` and `mien restore`."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mien_service.cli.local import on_database
from mien_service.cli.paths import FILE, NEW_FILE

if TYPE_CHECKING:
    from mien_service.operations.call import Call


@click.command()
@click.argument("file", type=NEW_FILE)
@on_database()
def backup(call: "Call", file: Path) -> None:
    """Write everything to FILE, while the service runs. It holds names and faces: guard it."""
    from mien_service.operations.backup import back_up

    # By default Python runs no `finally` block on SIGTERM, and one may have a draft to remove.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    rows = back_up(call, file)
    click.echo(f"Wrote {file}. Subjects: {rows['subjects']}. Photos: {rows['faces']}.")


@click.command()
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Discard the subjects and keys that are there now.")
@on_database(create=True)
def restore(call: "Call", file: Path, replace: bool) -> None:
    """Load a backup into SQLite or Postgres. Nobody erased or disabled since is named again."""
    from mien_service.operations.backup import restore

    click.echo(f"Restored. Photos: {restore(call, file, replace=replace)}.")
