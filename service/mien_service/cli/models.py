"""`mien models`: on the server's own database, whether or not the service is running."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from mien_models.bundle.kinds import Kind, NetworkName
from mien_service.cli.building import make_version
from mien_service.cli.listing import ListingGroup
from mien_service.cli.local import on_database
from mien_service.cli.output import json_option, print_json, print_table, printable, progress_bar
from mien_service.cli.paths import FILE, FOLDER, NEW_FILE

if TYPE_CHECKING:
    from mien_models.arrays import Arrays
    from mien_service.operations.call import Call
    from mien_service.schemas.models import Version

_activate_option = click.option(
    "--activate", "then_activate", is_flag=True, help="Derive its templates and switch to it."
)


@click.group(cls=ListingGroup)
def models() -> None:
    """Add, switch and retire model versions. Run it on the server."""


@models.command()
@click.argument("kind", type=click.Choice(get_args(Kind)))
@click.argument("people", required=False, type=FOLDER)
@click.option(
    "--network",
    type=click.Choice(get_args(NetworkName)),
    help="The embedder. Default: sface, or the best that --weights holds.",
)
@click.option("--weights", type=FOLDER, help="Take the networks from here, and fetch nothing.")
@click.option("--embedder", type=FILE, help="Your own ONNX embedder of 112x112 faces.")
@_activate_option
@on_database(create=True)
def add(
    call: "Call",
    kind: Kind,
    people: Path | None,
    network: NetworkName | None,
    weights: Path | None,
    embedder: Path | None,
    then_activate: bool,
) -> None:
    """Add the hybrid model, or the flexible or paper one that this release ships.

    Each gets the liveness check if its networks can be had. An --embedder is also tested on
    PEOPLE, if given: a folder of photos for each person.
    """
    if (people and not embedder) or (embedder and network):
        raise click.UsageError("PEOPLE goes with --embedder, and --embedder without --network.")
    if kind != "hybrid" and (network or embedder):
        raise click.UsageError(f"The {kind} model takes no --network or --embedder.")
    arrays = make_version(call.service, kind, weights, embedder or network, people)
    _register(call, arrays, then_activate)


@models.command("import")
@click.argument("file", type=FILE)
@_activate_option
@on_database(create=True)
def import_model(call: "Call", file: Path, then_activate: bool) -> None:
    """Add a model from `mien train` or `mien models export`."""
    from mien_models.bundle.archive import read_arrays
    from mien_service.workers.subprocess_tasks import upgrade

    _register(call, upgrade(read_arrays(file), str(file)), then_activate)


@models.command()
@click.argument("name")
@click.argument("file", type=NEW_FILE)
@on_database()
def export(call: "Call", name: str, file: Path) -> None:
    """Write a version to FILE. It holds nothing of the enrolled people."""
    from mien_models.bundle.archive import write_arrays
    from mien_service.operations.models import export_version

    write_arrays(file, export_version(call, name))
    click.echo(f"Wrote {file}.")


@models.command("list")
@json_option
@on_database()
def list_models(call: "Call", as_json: bool) -> None:
    """List the versions, with their progress, licence and hash."""
    from mien_service.operations.models import list_versions

    listed = list_versions(call)
    versions = listed.items
    if as_json:
        print_json(versions)
        return
    rows = (
        (
            version.name,
            version.state + (", pinned" if version.pinned else ""),
            version.progress and f"{version.progress.derived} of {version.progress.total}",
            version.progress and version.progress.failed,
            version.licence,
            version.sha256[:12],
        )
        for version in versions
    )
    print_table(["Version", "State", "Photos derived", "Failed", "Licence", "SHA-256"], rows)
    if listed.installing:
        click.echo(listed.installing.summary)
    for version in versions:
        if version.notice:
            click.echo(version.notice)
        for lost in version.lost or ():
            who = printable(f"{lost.subject} in {lost.collection}")
            click.echo(f"{version.name} can read no photo of {who}. Enrol another.")


@models.command()
@click.argument("name", default="active")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="modes",
    help="The folder for the pictures.",
)
@on_database()
def show(call: "Call", name: str, output: Path) -> None:
    """Print a version's card, and draw its main shape, grey and discriminant modes."""
    from mien_models.drawing import mode_sheets
    from mien_models.versions.upgrading import upgraded
    from mien_service.images import encode_png
    from mien_service.operations.models import export_version, read_version

    version = read_version(call, name)
    card = version.model_dump(include={"name", "state", "licence", "notes", "sha256"})
    credits = [("credit", credit) for credit in version.credits]
    print_table(["", ""], [*card.items(), ("cues", ", ".join(version.cues)), *credits])
    output.mkdir(parents=True, exist_ok=True)
    for title, pixels in mode_sheets(upgraded(export_version(call, name))).items():
        (output / f"{title}.png").write_bytes(encode_png(pixels))
        click.echo(f"Drew {output / title}.png")


@models.command()
@click.argument("name")
@on_database()
def activate(call: "Call", name: str) -> None:
    """Derive what a version lacks, then switch to it. Refused if anybody would be lost."""
    _switch(call, name)


@models.command()
@on_database()
def rollback(call: "Call") -> None:
    """Activate the version that was active before."""
    _switch(call, None)


@models.command()
@click.argument("name")
@click.option("--off", is_flag=True, help="Unpin it.")
@on_database()
def pin(call: "Call", name: str, off: bool) -> None:
    """Serve a version beside the active one, for requests that name it."""
    from mien_service.operations.models import pin

    click.echo(f"{pin(call, name, not off).name} is {'unpinned' if off else 'pinned'}.")


@models.command()
@click.argument("name")
@on_database()
def retire(call: "Call", name: str) -> None:
    """Delete a version's matrices and templates."""
    from mien_service.operations.models import retire

    click.echo(f"{retire(call, name).name} is retired.")


def _register(call: "Call", arrays: "Arrays", then_activate: bool) -> None:
    from mien_service.operations.models import add_version, read_version

    version = read_version(call, add_version(call, arrays).name)
    if then_activate:
        _switch(call, version.name)
        return
    if version.state == "active":
        click.echo(f"{version.name} is active.")
    else:
        click.echo(f"Added {version.name}. To use it: mien models activate {version.name}")
    _warn(version)


def _switch(call: "Call", name: str | None) -> None:
    """A running service does the work. If none takes it up, this process does."""
    from mien_service.operations.models import activate, outcome
    from mien_service.operations.upgrade import Upgrader

    name, upgrader = activate(call, name), Upgrader(call.service)
    version = outcome(call, name, patience=1)
    with progress_bar() as bar:
        task = bar.add_task(f"Deriving {name}")
        while not (version.state == "active" and version.served):
            if done := version.progress:
                bar.update(task, completed=done.derived + done.failed, total=done.total)
            started = time.monotonic()
            while upgrader.step() and time.monotonic() < started + 2:
                pass
            version = outcome(call, name, patience=started + 1 - time.monotonic())
    click.echo(f"{name} is active.")
    _warn(version)


def _warn(version: "Version") -> None:
    if version.warning:
        click.echo(version.warning, err=True)
