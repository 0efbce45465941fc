"""`mien subjects`: the people who are enrolled."""

from collections.abc import Callable
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import click

from mien_service.cli.listing import ListingGroup
from mien_service.cli.output import json_option, print_json, print_table, printable, write_private
from mien_service.cli.paths import NEW_FILE
from mien_service.cli.remote import calls_service

if TYPE_CHECKING:
    from mien_service.client import Client
    from mien_service.schemas.subjects import Subject


@click.group(cls=ListingGroup)
def subjects() -> None:
    """List, add, change, merge, export and erase enrolled people."""


@subjects.command("list")
@click.option("--search", help="Only those whose name or label holds these words.")
@json_option
@calls_service
def list_subjects(client: "Client", search: str | None, as_json: bool) -> None:
    """List the subjects."""
    found = list(client.subjects(search))
    if as_json:
        print_json(found)
    else:
        _print_subjects(found)


@subjects.command()
@click.argument("name")
@json_option
@calls_service
def show(client: "Client", name: str, as_json: bool) -> None:
    """Show a subject and their photos."""
    subject = client.subject(name)
    if as_json:
        print_json(subject)
        return
    _print_subjects([subject])
    click.echo()
    photos = ((face.face_id, _day(subject, face.created_at)) for face in subject.faces)
    print_table(["Face id", "Enrolled"], photos)


def _detail_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        ("--label", "TEXT", "A display name"),
        ("--consent", "TEXT", "How and when the person agreed"),
        ("--groups", "NAMES", "All their groups, with commas"),
        ("--expires-at", "DATE", "When to erase them"),
        ("--valid-from", "DATE", "The first day to name them"),
        ("--valid-until", "DATE", "The last day to name them"),
    ]
    for flag, metavar, meaning in reversed(options):
        command = click.option(flag, metavar=metavar, help=f'{meaning}; "" for none.')(command)
    return command


@subjects.command()
@click.argument("name")
@_detail_options
@json_option
@calls_service
def add(client: "Client", name: str, as_json: bool, **details: Any) -> None:
    """Add somebody with no photo, whose arrivals an administrator enters."""
    _print_one(client.create_subject(name, **details), as_json)


@subjects.command()
@click.argument("name")
@click.option("--rename", "subject", metavar="NAME", help="A new unique name.")
@_detail_options
@click.option(
    "--disable/--enable", "disabled", default=None, help="Disabled, they are never named."
)
@json_option
@calls_service
def change(client: "Client", name: str, as_json: bool, **options: Any) -> None:
    """Rename, disable or enable a subject, or set their details. Dates are the collection's."""
    changes = {field: value for field, value in options.items() if value is not None}
    if not changes:
        raise click.UsageError("Give at least one change.")
    _print_one(client.change_subject(client.subject(name).subject_id, **changes), as_json)


@subjects.command()
@json_option
@calls_service
def duplicates(client: "Client", as_json: bool) -> None:
    """List the pairs of subjects who may be one person."""
    pairs = list(client.duplicates())
    if as_json:
        print_json(pairs)
        return
    rows = (
        (
            pair.subject.subject,
            pair.other.subject,
            " and ".join(["face"] * pair.same_face + ["name"] * pair.same_name),
            pair.score and f"{pair.score:.1f}",
        )
        for pair in pairs
    )
    print_table(["Subject", "Enrolled before as", "Same", "Score"], rows)


@subjects.command()
@click.argument("name")
@click.option("--into", metavar="NAME", required=True, help="The subject who stays.")
@click.option("--force", is_flag=True, help="Even if the faces differ, or somebody gains access.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
@calls_service
def merge(client: "Client", name: str, into: str, force: bool, yes: bool, as_json: bool) -> None:
    """Give a subject's photos and arrivals to another, and erase the rest."""
    source, target = client.subject(name), client.subject(into)
    if not yes:
        question = f"Merge {source.subject} into {target.subject}? It cannot be undone."
        click.confirm(printable(question), abort=True, err=True)
    _print_one(client.merge_subject(source.subject_id, target.subject_id, force=force), as_json)


@subjects.command()
@click.argument("name")
@click.option("--output", "-o", type=NEW_FILE, required=True, help="The zip file to write.")
@calls_service
def export(client: "Client", name: str, output: Path) -> None:
    """Save everything that is stored about a subject."""
    archive = client.export_subject(client.subject(name).subject_id)
    write_private(output, archive)
    click.echo(f"Wrote {printable(output)}.")


@subjects.command()
@click.argument("name")
@click.option("--face", metavar="FACE_ID", help="Erase only this photo of theirs.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@calls_service
def erase(client: "Client", name: str, face: str | None, yes: bool) -> None:
    """Erase a subject for good."""
    subject = client.subject(name)
    if face is not None and face not in (stored.face_id for stored in subject.faces):
        raise click.BadParameter("the subject has no such photo.", param_hint="--face")
    what = printable(f"one photo of {subject.subject}" if face else subject.subject)
    if not yes:
        click.confirm(f"Erase {what} for good?", abort=True)
    if face:
        client.erase_face(face)
    else:
        client.erase_subject(subject.subject_id)
    click.echo(f"Erased {what}.")
    if subject.also_in and not face:
        others = printable(", ".join(subject.also_in))
        click.echo(f"The same name is still enrolled in: {others}. Erase it with --collection.")


def _print_one(subject: "Subject", as_json: bool) -> None:
    if as_json:
        print_json(subject)
    else:
        _print_subjects([subject])


def _print_subjects(people: "list[Subject]") -> None:
    rows = (
        (
            one.subject,
            one.label,
            one.photos,
            ", ".join(one.groups),
            _state(one),
            _day(one, one.created_at),
            _day(one, one.expires_at),
            one.consent,
        )
        for one in people
    )
    headings = ["Subject", "Label", "Photos", "Groups", "State", "Since", "Expires", "Consent"]
    print_table(headings, rows)


def _state(subject: "Subject") -> str:
    if subject.disabled:
        return "disabled"
    parts = ["suspended" if subject.suspended else "enabled"]
    if subject.valid_from:
        parts.append(f"from {_local(subject, subject.valid_from):%Y-%m-%d %H:%M}")
    if subject.valid_until:
        end = _local(subject, subject.valid_until)
        last_day = f"last day {end - timedelta(days=1):%Y-%m-%d}"
        parts.append(last_day if end.time() == time() else f"until {end:%Y-%m-%d %H:%M}")
    return ", ".join(parts)


def _day(subject: "Subject", moment: datetime | None) -> str | None:
    return _local(subject, moment).date().isoformat() if moment else None


def _local(subject: "Subject", moment: datetime) -> datetime:
    return moment.astimezone(ZoneInfo(subject.time_zone))
