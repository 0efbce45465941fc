"""`mien enrol` and `mien import`: many people at once."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_models.errors import DataError
from mien_service.cli.output import json_option, printable
from mien_service.cli.paths import FILE_OR_FOLDER, FOLDER
from mien_service.cli.remote import Exit, calls_service
from mien_service.errors import Invalid

if TYPE_CHECKING:
    from mien_service.client import Client
    from mien_service.importing.plan import Plan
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
        flag("--check-faces", help="A dry run in which the service also reads each photo."),
        flag("--dry-run", help="Show who would be enrolled, and send nothing."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("sources", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option("--subject", help="SOURCES are photos, folders or zips of this one person.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=HEADING",
    help="The spreadsheet's own heading for a column. Two for one name are joined.",
)
@click.option("--photos", type=FOLDER, help="The folder of a spreadsheet's photos.")
@click.option("--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 04/03/2031.")
@click.option("--encoding", default="utf-8-sig", help="Of a CSV file.")
@click.option("--zip-encoding", help="Of a zip's names, where it does not say.")
@_enroller_options
@calls_service
def enrol(
    client: "Client",
    sources: tuple[Path, ...],
    subject: str | None,
    columns: tuple[str, ...],
    photos: Path | None,
    dates: "DateOrder | None",
    encoding: str,
    zip_encoding: str | None,
    **how: Any,
) -> Exit:
    """Enrol people from a folder, a zip, a CSV file or an Excel workbook.

    A folder or zip holds photos named as "Ada Lovelace.jpg", or a folder for each person. A
    spreadsheet has the columns subject and image, and may have label, consent, valid_from,
    valid_until, expires_at, nose_x and nose_y.

    To resume, run it again: a photo is only ever stored once. Exits with 1 if any was rejected.
    """
    from mien_service.cli.enrolling import Enroller
    from mien_service.importing.plan import Plan
    from mien_service.importing.sources import finish
    from mien_service.schemas.imports import ImportOptions

    options = ImportOptions.model_construct(
        columns=_headings(columns), dates=dates, encoding=encoding, zip_encoding=zip_encoding
    )
    plan = Plan()
    with ExitStack() as open_files:
        try:
            for source in sources:
                _add(source, subject, photos, options, plan, open_files)
            finish(plan)
        except Invalid as error:
            hint = _OPTION_THAT_HELPS.get(error.code, "")
            raise DataError(f"{error.detail} {hint}".strip()) from None
        finally:
            for skipped in plan.skipped:
                click.echo(printable(f"Skipped {skipped.file}: {skipped.detail}"), err=True)
        return Enroller(client, **how).run(plan)


def _headings(columns: tuple[str, ...]) -> dict["Column", list[str]]:
    from mien_service.schemas.imports import COLUMNS

    headings: dict[Column, list[str]] = {}
    for name, _, heading in (column.partition("=") for column in columns):
        if name not in COLUMNS or not heading.strip():
            detail = f"Give NAME=HEADING, where NAME is one of {', '.join(COLUMNS)}."
            raise click.BadParameter(detail, param_hint="--column")
        headings.setdefault(name, []).append(heading)
    return headings


def _add(
    source: Path,
    subject: str | None,
    photos: Path | None,
    options: "ImportOptions",
    plan: "Plan",
    open_files: ExitStack,
) -> None:
    from mien_service.importing import naming, sources

    files = sources.files_at(source, options.zip_encoding, open_files)
    holds_files = source.is_dir() or sources.is_zip(source.name)
    if subject is not None:
        own = naming.photos_among(files, plan) if holds_files else files
        plan.person(subject).photos.update(dict.fromkeys(own))
    elif source.is_dir() and not options.columns and naming.has_folder_for_a_person(files):
        sources.add_photos(files, plan)
    elif holds_files:
        sources.add_files(files, options, plan)
    elif files[0].is_photo():
        raise click.UsageError(f"Say whose photo {source} is, with --subject.")
    else:
        sources.add_spreadsheet(source, photos, options, plan)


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
    from mien_service.importing.compreface import plan_from_compreface

    url, key = URL(address.partition("/api/v1")[0]), compreface_key.strip()
    if url.scheme not in ("http", "https"):
        raise click.BadParameter("It must start with http:// or https://.", param_hint="URL")
    if not key.isprintable():
        raise click.BadParameter("It holds a control character.", param_hint="--compreface-key")
    with open_http(url, key, timeout=120, tls=None) as http:
        plan = plan_from_compreface(http)
        return Enroller(client, **how).run(plan)
