"""`mien doors`: on the server's own database, as `mien keys` is."""

import re
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.listing import ListingGroup
from mien_service.cli.local import on_database
from mien_service.cli.output import json_option, print_json, print_table, printable

if TYPE_CHECKING:
    from mien_service.operations.call import Call
    from mien_service.schemas.doors import Door

collection_option = click.option("--collection", help="The door's collection.")
direction_option = click.option(
    "--direction",
    type=click.Choice(["in", "out", "none"]),
    help="Whether passing it enters or leaves the site.",
)
allow_option = click.option(
    "--allow",
    multiple=True,
    metavar="GROUP[=DAYS HOURS]",
    help="Admit only these, as in `it` or `cleaners=mon-fri 18:00-02:00`. Repeat it for several.",
)


@click.group(cls=ListingGroup)
def doors() -> None:
    """Add doors, and say whom they admit. Run it on the server."""


@doors.command("list")
@collection_option
@json_option
@on_database()
def list_doors(call: "Call", collection: str | None, as_json: bool) -> None:
    """List the doors and their rules."""
    from mien_service.operations.doors import list_doors

    found = list_doors(call, collection).items
    _print_doors(found, found if as_json else None)


@doors.command()
@click.argument("name")
@collection_option
@direction_option
@allow_option
@json_option
@on_database()
def add(call: "Call", name: str, collection: str | None, as_json: bool, **options: Any) -> None:
    """Add a door. Make its key with `mien keys create --door`."""
    from mien_service.operations.doors import create_door
    from mien_service.schemas.doors import NewDoor

    door = create_door(call, NewDoor(name=name, collection=collection, **_fields(**options)))
    _print_doors([door], door if as_json else None)


@doors.command()
@click.argument("door")
@collection_option
@click.option("--rename", metavar="NAME", help="Its later arrivals have this name.")
@direction_option
@allow_option
@click.option("--everybody", is_flag=True, help="Remove its rules.")
@click.option("--nobody", is_flag=True, help="Close it to everybody.")
@json_option
@on_database()
def change(call: "Call", door: str, collection: str | None, as_json: bool, **options: Any) -> None:
    """Change the DOOR with this name or id. The rules given replace all that it has."""
    from mien_service.operations.doors import change_door, find_door
    from mien_service.schemas.doors import DoorChange

    if not (fields := _fields(**options)):
        raise click.UsageError("Give at least one change.")
    changed = change_door(call, find_door(call, door, collection).id, DoorChange(**fields))
    _print_doors([changed], changed if as_json else None)


@doors.command()
@click.argument("door")
@collection_option
@click.confirmation_option(prompt="Keys that have no other door will be revoked. Remove it?")
@on_database()
def remove(call: "Call", door: str, collection: str | None) -> None:
    """Remove the DOOR with this name or id. Its arrivals stay."""
    from mien_service.operations.doors import delete_door, find_door

    delete_door(call, find_door(call, door, collection).id)
    click.echo("Removed.")


@doors.command()
@click.argument("subject")
@collection_option
@click.option("--at", metavar="TIME", help="Such as 2031-03-04T22:30. Default: now.")
@json_option
@on_database()
def check(call: "Call", subject: str, as_json: bool, **query: Any) -> None:
    """Say which doors SUBJECT may use, and why not."""
    from mien_service.operations.door_access import list_access
    from mien_service.operations.subjects import find_subject
    from mien_service.schemas.doors import AccessQuery

    subject_id = find_subject(call, subject, query["collection"]).subject_id
    found = list_access(call, subject_id, AccessQuery(**query)).items
    if as_json:
        print_json(found)
    else:
        rows = ((each.door, "yes" if each.allowed else "no", each.detail) for each in found)
        print_table(["Door", "Allowed", "Why"], rows)


@doors.command()
@click.argument("zone")
@click.option("--collection", default="default")
@on_database()
def time_zone(call: "Call", zone: str, collection: str) -> None:
    """Set the ZONE in which a collection's rules and dates are read, such as Europe/London."""
    from mien_service.operations.collections import set_collection
    from mien_service.schemas.collections import CollectionSettings

    changed = set_collection(call, collection, CollectionSettings(time_zone=zone), create=False)
    click.echo(printable(f"{changed.name} is in {changed.time_zone}."))


def _fields(
    direction: str | None,
    allow: tuple[str, ...],
    rename: str | None = None,
    everybody: bool = False,
    nobody: bool = False,
) -> dict[str, Any]:
    if bool(allow) + everybody + nobody > 1:
        raise click.UsageError("Give only one of --allow, --everybody and --nobody.")
    fields: dict[str, Any] = {} if rename is None else {"name": rename}
    if direction:
        fields["direction"] = None if direction == "none" else direction
    if allow or everybody or nobody:
        fields["allow"] = None if everybody else list(map(_rule, allow))
    return fields


def _rule(text: str) -> dict[str, Any]:
    group, _, when = text.partition("=")
    rule: dict[str, Any] = {"group": group}
    for word in re.findall(r"[^\s,]+", when.lower()):
        first, dash, last = word.partition("-")
        if not word[0].isdigit():
            rule.setdefault("days", []).extend(_days(first, last if dash else first))
        elif last and "from" not in rule:
            rule |= {"from": first, "until": last}
        else:
            raise click.UsageError(f"{text!r} needs one span of hours, such as 18:00-02:00.")
    return rule


def _days(first: str, last: str) -> list[str]:
    from mien_service.domain.doors import DAYS

    week: list[str] = [*DAYS, *DAYS]
    if first not in week or last not in week:
        return [first, last]  # The rule's own check names the wrong one.
    start = week.index(first)
    return week[start : week.index(last, start) + 1]


def _print_doors(found: "list[Door]", as_json: object) -> None:
    from mien_service.domain.doors import Rule

    def admits(door: "Door") -> str:
        rules = "; ".join(str(Rule(**dict(rule))) for rule in door.allow or ())
        return "everybody" if door.allow is None else rules or "nobody"

    if as_json is not None:
        print_json(as_json)
    else:
        rows = (
            (one.name, one.collection, one.direction, admits(one), one.time_zone, one.camera)
            for one in found
        )
        print_table(["Door", "Collection", "Direction", "Admits", "Time zone", "Camera"], rows)
    for door in found:
        if door.notice:
            click.echo(printable(f"Note on {door.name}: {door.notice}"), err=True)
