"""`mien subjects`: the people who are enrolled."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
    """List, change, merge, export and erase enrolled people."""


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
    print_table(["Face id", "Enrolled"], ((f.face_id, _day(f.created_at)) for f in subject.faces))


@subjects.command()
@click.argument("name")
@click.option("--rename", "subject", metavar="NAME", help="A new unique name.")
@click.option("--label", help='A display name; "" clears it.')
@click.option("--consent", help='How and when the person agreed; "" clears it.')
@click.option("--expires-at", metavar="DATE", help='When to erase them, in UTC; "" clears it.')
@click.option("--valid-from", metavar="DATE", help='The first day to name them; "" clears it.')
@click.option("--valid-until", metavar="DATE", help='The last day to name them; "" clears it.')
@click.option(
    "--disable/--enable", "disabled", default=None, help="Disabled, they are never named."
)
@json_option
@calls_service
def change(client: "Client", name: str, as_json: bool, **options: Any) -> None:
    """Rename, label, disable or enable a subject, or set their dates, in UTC."""
    changes = {field: value for field, value in options.items() if value is not None}
    if not changes:
        raise click.UsageError("Give at least one change.")
    subject = client.change_subject(client.subject(name).subject_id, **changes)
    if as_json:
        print_json(subject)
    else:
        _print_subjects([subject])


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
@click.option("--force", is_flag=True, help="Even if the faces differ, or a restriction is lifted.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
@calls_service
def merge(client: "Client", name: str, into: str, force: bool, yes: bool, as_json: bool) -> None:
    """Give a subject's photos and arrivals to another, and erase the rest."""
    source, target = client.subject(name), client.subject(into)
    if not yes:
        question = f"Merge {source.subject} into {target.subject}? It cannot be undone."
        click.confirm(printable(question), abort=True, err=True)
    merged = client.merge_subject(source.subject_id, target.subject_id, force=force)
    if as_json:
        print_json(merged)
    else:
        _print_subjects([merged])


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


def _print_subjects(people: "list[Subject]") -> None:
    rows = (
        (
            one.subject,
            one.label,
            one.photos,
            _state(one),
            _day(one.created_at),
            _day(one.expires_at),
            one.consent,
        )
        for one in people
    )
    print_table(["Subject", "Label", "Photos", "State", "Since", "Expires", "Consent"], rows)


def _state(subject: "Subject") -> str:
    if subject.disabled:
        return "disabled"
    dates = {"from": subject.valid_from, "until": subject.valid_until}
    period = (f"{word} {moment:%Y-%m-%d %H:%M}" for word, moment in dates.items() if moment)
    return ", ".join(["suspended" if subject.suspended else "enabled", *period])


def _day(moment: datetime | None) -> str | None:
    return moment.date().isoformat() if moment else None
