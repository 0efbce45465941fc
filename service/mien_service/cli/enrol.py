"""`mien enrol` and `mien import`: many people at once."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_models.errors import DataError
from mien_service.cli.output import json_option, printable
from mien_service.cli.paths import FILE_OR_FOLDER
from mien_service.cli.remote import Exit, calls_service
from mien_service.errors import Invalid

if TYPE_CHECKING:
    from mien_service.client import Client
    from mien_service.importing.roster import Roster
    from mien_service.schemas.imports import Column, DateOrder, ImportOptions

_OPTION_THAT_HELPS = {
    "missing_columns": 'Name them, as in --column subject="Staff No" --column image=Photo.',
    "ambiguous_date": "Give --dates dmy if days come first, or --dates mdy if months do.",
    "bad_encoding": "Or give its --encoding, such as cp1252 or utf-16.",
    "bad_zip_encoding": "Give the right one as --zip-encoding.",
    "no_subject": "If they do show one person, give --subject.",
}


def _enroller_options(command: Callable[..., None]) -> Callable[..., None]:
    """The fields of an `Enroller`."""
    flag = partial(click.option, is_flag=True)
    for option in (
        json_option,
        flag("--force", help="Do not compare with the subject's stored photos."),
        click.option("--jobs", type=click.IntRange(1, 32), default=4, help="Requests at a time."),
        flag("--check-faces", help="A plan for which the service reads every new photo."),
        flag("--dry-run", help="Show who is on the list, without asking the service."),
        click.option(
            "--allow",
            multiple=True,
            metavar="CHOICE[=SUBJECT]",
            help="Let through what was held back, for everybody or for one subject.",
        ),
        flag("--sync", help="Also disable those whom the list no longer has."),
        flag("--plan", "only_plan", help="Show what would change, and change nothing."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("sources", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option("--subject", help="SOURCES are photos, folders or zips of this one person.")
@click.option("--group", "groups", multiple=True, help="Everybody's group, as if a column gave it.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=HEADING",
    help="The spreadsheet's own heading for a column. Two for one name are joined.",
)
@click.option("--photos", type=FILE_OR_FOLDER, help="The folder or zip of a spreadsheet's photos.")
@click.option("--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 04/03/2031.")
@click.option("--encoding", default="utf-8-sig", help="Of a CSV file.")
@click.option("--zip-encoding", help="Of a zip's names, where it does not say.")
@_enroller_options
@calls_service
def enrol(
    client: "Client",
    sources: tuple[Path, ...],
    subject: str | None,
    groups: tuple[str, ...],
    columns: tuple[str, ...],
    photos: Path | None,
    dates: "DateOrder | None",
    encoding: str,
    zip_encoding: str | None,
    **how: Any,
) -> Exit:
    """Enrol and update people from a folder, a zip, a CSV file or an Excel workbook.

    A folder or zip holds photos named as "Ada Lovelace.jpg", or a folder for each person. A
    spreadsheet has the column subject, and may have image, label, groups, consent, valid_from,
    valid_until, expires_at, nose_x and nose_y.

    What would let somebody back in, or enrol them twice, is held back with the --allow that lets
    it through. To resume, run it again. Exits with 1 if anything was rejected or held back.
    """
    from mien_service.cli.enrolling import Enroller
    from mien_service.importing.roster import Roster
    from mien_service.importing.sources import finish
    from mien_service.schemas.imports import ImportOptions

    if subject is not None and how["sync"]:
        raise click.UsageError("--sync needs a list of everybody, so leave out --subject.")
    options = ImportOptions.model_construct(
        columns=_headings(columns), dates=dates, encoding=encoding, zip_encoding=zip_encoding
    )
    roster = Roster()
    with ExitStack() as open_files:
        try:
            for source in sources:
                _add(source, subject, photos, options, roster, open_files)
            finish(roster)
        except Invalid as error:
            raise _refusal(error) from None
        finally:
            _print_left_out(roster)
        for person in roster.people.values() if groups else ():
            own = person.details.get("groups")
            person.details["groups"] = ", ".join(filter(None, [own, *groups]))
        return Enroller(client, roster, is_whole_list=subject is None, **how).run()


def _headings(columns: tuple[str, ...]) -> dict["Column", list[str]]:
    from mien_service.schemas.imports import COLUMNS

    headings: dict[Column, list[str]] = {}
    for name, equals, heading in (column.partition("=") for column in columns):
        if name not in COLUMNS or not equals:
            detail = f"Give NAME=HEADING, where NAME is one of {', '.join(COLUMNS)}."
            raise click.BadParameter(detail, param_hint="--column")
        headings.setdefault(name, []).extend(filter(str.strip, [heading]))
    return headings


def _add(
    source: Path,
    subject: str | None,
    photos: Path | None,
    options: "ImportOptions",
    roster: "Roster",
    open_files: ExitStack,
) -> None:
    from mien_service.importing import naming, sources
    from mien_service.importing.files import as_utf8

    files = sources.files_at(source, options.zip_encoding, open_files)
    holds_files = source.is_dir() or sources.is_zip(source.name)
    if subject is not None:
        person = roster.person(as_utf8(subject))
        person.photos |= dict.fromkeys(naming.photos_among(files, roster) if holds_files else files)
        person.allow = ["erased"]  # Naming one person is enrolling them on purpose.
    elif holds_files:
        sources.add_files(files, options, roster, folders_first=source.is_dir())
    elif files[0].is_photo():
        raise click.UsageError(f"Say whose photo {source} is, with --subject.")
    elif photos and not photos.is_dir():
        zipped = sources.files_at(photos, options.zip_encoding, open_files)
        sources.add_listed(files[0], zipped, options, roster)
    else:
        sources.add_spreadsheet(source, photos, options, roster)


def _refusal(error: Invalid) -> DataError:
    """Several bad cells are printed first, each on a line of its own."""
    detail = error.detail
    if len(cells := error.facts.get("cells", [])) > 1:
        for cell in cells:
            _warn(f"{error.facts['file']}, line {cell['line']}: {cell['detail']}.")
        detail = f"These {len(cells):,} cells cannot be read, so nothing was changed."
    return DataError(f"{detail} {_OPTION_THAT_HELPS.get(error.code, '')}".strip())


def _print_left_out(roster: "Roster") -> None:
    for skipped in roster.skipped:
        _warn(f"Skipped {skipped.file}: {skipped.detail}")
    if roster.ignored_columns:
        headings = ", ".join(map(repr, roster.ignored_columns))
        _warn(f"Ignored columns: {headings}. To use one, give --column NAME=HEADING.")


def _warn(text: str) -> None:
    click.echo(printable(text), err=True)


@click.group("import")
def import_() -> None:
    """Copy people from another service."""


@import_.command()
@click.argument("address", metavar="URL")
@click.option(
    "--compreface-key",
    envvar="COMPREFACE_API_KEY",
    show_envvar=True,
    required=True,
    help="The API key of the recognition service.",
)
@_enroller_options
@calls_service
def compreface(client: "Client", address: str, compreface_key: str, **how: Any) -> Exit:
    """Copy the subjects and photos of the CompreFace at URL, and change nothing there.

    To resume, run it again: a photo is only ever stored once. Exits with 1 if any was rejected.
    """
    from httpx import URL

    from mien_service.cli.enrolling import Enroller
    from mien_service.client.connection import open_http
    from mien_service.importing.compreface import roster_from_compreface

    url, key = URL(address.partition("/api/v1")[0]), compreface_key.strip()
    if url.scheme not in ("http", "https"):
        raise click.BadParameter("It must start with http:// or https://.", param_hint="URL")
    if not key.isprintable():
        raise click.BadParameter("It holds a control character.", param_hint="--compreface-key")
    with open_http(url, key, timeout=120, tls=None) as http:
        return Enroller(client, roster_from_compreface(http), **how).run()
