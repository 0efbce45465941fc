"""`mien backup`, `mien restore` and `mien encrypt`."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.local import explained, on_database, read_settings, storage_options
from mien_service.cli.paths import FILE, NEW_FILE

if TYPE_CHECKING:
    from mien_service.operations.call import Call


@click.command()
@click.argument("file", type=NEW_FILE)
@on_database()
def backup(call: "Call", file: Path) -> None:
    """Write everything to FILE, while the service runs. It is encrypted if the database is."""
    from mien_service.operations.backup import back_up

    # By default Python runs no `finally` block on SIGTERM, and one may have a draft to remove.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    rows = back_up(call, file)
    state = "encrypted" if call.service.database.cipher else "not encrypted"
    click.echo(f"Wrote {file}, {state}. Subjects: {rows['subjects']}. Photos: {rows['faces']}.")


@click.command()
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Discard the subjects and keys that are there now.")
@click.option("--old-key-file", type=FILE, help="The backup's key, if the key has changed since.")
@storage_options
def restore(file: Path, replace: bool, old_key_file: Path | None, **storage: Any) -> None:
    """Load a backup into SQLite or Postgres. Nobody erased or disabled since is named again."""
    from mien_service.operations.backup import cipher_of_backup, restore
    from mien_service.operations.call import Call
    from mien_service.service import Service

    with explained():
        settings = read_settings(**storage)
        # Before a new database is made, which would take a wrong key for its own.
        cipher = cipher_of_backup(file, settings, old_key_file)
        with Service(settings) as service:
            photos = restore(Call.local(service), file, cipher, replace=replace)
    click.echo(f"Restored. Photos: {photos}.")


@click.command()
@click.option("--old-key-file", type=FILE, help="The present key, to change it.")
@storage_options
def encrypt(old_key_file: Path | None, **storage: Any) -> None:
    """Encrypt the database with the key in MIEN_ENCRYPTION_KEY_FILE. Stop the service first."""
    from mien_service.operations.encrypt import encrypt

    with explained():
        changed = encrypt(read_settings(**storage), old_key_file)
    if changed:
        click.echo("Encrypted. Keep a copy of the key elsewhere: without it, nothing can be read.")
        click.echo("Earlier backups are as they were. Make a new one.")
    else:
        click.echo("The database is encrypted with this key already.")
