"""`mien arrivals`, `mien attendance` and `mien presence`."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.listing import ListingGroup
from mien_service.cli.output import json_option, print_json, print_table
from mien_service.cli.remote import calls_service

if TYPE_CHECKING:
    from mien_service.client import Client
    from mien_service.domain.doors import Direction
    from mien_service.schemas.arrivals import Arrival, Attendance

csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print all of it as CSV.")
reason_option = click.option("--reason", required=True, help="Why. It is kept with the arrival.")


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--tz", help="A time zone. Default: the collection's."),
        click.option("--door", help="Only this door."),
        click.option("--search", help="Only those whose name or label holds these words."),
        click.option("--subject", metavar="NAME", help="Only this person."),
        click.option("--until", metavar="DATE", help="The last day."),
        click.option("--since", metavar="DATE", help="The first day."),
    ):
        command = option(command)
    return command


@click.group(cls=ListingGroup)
def arrivals() -> None:
    """List arrivals, and add or strike one."""


@arrivals.command("list")
@filter_options
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True)
@csv_option
@json_option
@calls_service
def list_arrivals(
    client: "Client", limit: int, as_csv: bool, as_json: bool, **filters: Any
) -> None:
    """List the newest arrivals."""
    if as_csv:
        click.echo(client.spreadsheet("arrivals", **filters), nl=False)
    else:
        _print_arrivals(list(islice(client.arrivals(**filters), limit)), as_json)


@arrivals.command()
@click.argument("name")
@click.argument("direction", type=click.Choice(["in", "out"]), required=False)
@click.option("--time", help="Such as 2026-05-04T17:30, in the collection's zone. Default: now.")
@reason_option
@json_option
@calls_service
def add(
    client: "Client",
    name: str,
    direction: "Direction | None",
    time: str | None,
    reason: str,
    as_json: bool,
) -> None:
    """Record an entry or an exit that no door saw."""
    _print_arrivals([client.add_entry(name, direction, reason, time)], as_json)


@arrivals.command()
@click.argument("arrival_id")
@reason_option
@json_option
@calls_service
def strike(client: "Client", arrival_id: str, reason: str, as_json: bool) -> None:
    """Make an arrival count no longer. It stays on record."""
    _print_arrivals([client.strike_entry(arrival_id, reason)], as_json)


@click.command()
@filter_options
@csv_option
@json_option
@calls_service
def attendance(client: "Client", as_csv: bool, as_json: bool, **filters: Any) -> None:
    """List each person's hours on each day."""
    if as_csv:
        click.echo(client.spreadsheet("attendance", **filters), nl=False)
    elif as_json:
        print_json(list(client.attendance(**filters)))
    else:
        columns = ["Day", "Subject", "Label", "First", "Last", "Hours", "Note"]
        print_table(columns, map(_day_row, client.attendance(**filters)))


@click.command()
@csv_option
@json_option
@calls_service
def presence(client: "Client", as_csv: bool, as_json: bool) -> None:
    """List who is inside."""
    if as_csv:
        click.echo(client.spreadsheet("presence"), nl=False)
        return
    found = sorted(client.presence(), key=lambda one: (one.label or one.subject).casefold())
    if as_json:
        print_json(found)
        return
    rows = (
        (one.subject, one.label, _minute(one.since), one.door, "missing exit" * one.missing_exit)
        for one in found
    )
    print_table(["Subject", "Label", "Since", "Door", "Note"], rows)


def _print_arrivals(found: "list[Arrival]", as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    rows = (
        (_minute(one.created_at), one.subject, one.door, one.direction, _correction(one), one.id)
        for one in found
    )
    print_table(["Time", "Subject", "Door", "Direction", "Note", "Id"], rows)


def _correction(arrival: "Arrival") -> str | None:
    if arrival.struck_reason:
        return f"struck: {arrival.struck_reason}"
    return arrival.added_reason and f"added: {arrival.added_reason}"


def _day_row(row: "Attendance") -> tuple[object, ...]:
    marks = (mark for mark in ("missing_entry", "missing_exit", "inside") if getattr(row, mark))
    first, last = (f"{time:%H:%M}" for time in (row.first, row.last))
    hours = None if row.hours is None else f"{row.hours:.2f}"
    return row.day, row.subject, row.label, first, last, hours, ", ".join(marks).replace("_", " ")


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"
