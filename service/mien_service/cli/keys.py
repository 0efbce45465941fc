"""`mien keys`: on the server's own database, so that it works when every key is lost."""

from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.listing import ListingGroup
from mien_service.cli.local import on_database
from mien_service.cli.output import json_option, print_json, print_table, printable

if TYPE_CHECKING:
    from mien_service.operations.call import Call
    from mien_service.schemas.keys import Key

require_live_option = click.option(
    "--require-live/--no-require-live",
    default=None,
    help="Only a live face is a match. A new door's key has it on.",
)
allow_unsure_option = click.option(
    "--allow-unsure/--no-allow-unsure",
    default=None,
    help="A face that cannot be judged, as in infra-red, may match too.",
)

door_option = click.option(
    "--door",
    "doors",
    multiple=True,
    help="The name or id of its door. Repeat it if one `mien watch` serves several.",
)
decision_only_option = click.option(
    "--decision-only/--no-decision-only",
    default=None,
    help="Answer it without matches or scores. A new key with --door has it on.",
)
challenge_option = click.option(
    "--challenge",
    type=click.Choice(["when_unsure", "always", "never"]),
    help="When a kiosk asks the person to move. A new key has when_unsure.",
)
expires_option = click.option(
    "--expires", "expires_at", metavar="DATE", help="Its last day, a time, or `never`."
)


@click.group(cls=ListingGroup)
def keys() -> None:
    """Make, list, change and revoke API keys. Run it on the server."""


@keys.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(["identify", "enrol", "arrivals", "audit", "metrics", "admin"]),
    multiple=True,
    default=["identify"],
    help="Repeat it for several. A key with only `identify` is a door's.",
)
@click.option("--collection", help="The only collection that the key may touch.")
@door_option
@decision_only_option
@require_live_option
@allow_unsure_option
@challenge_option
@expires_option
@json_option
@on_database()
def create(call: "Call", as_json: bool, **fields: Any) -> None:
    """Make a key called NAME and print it. It cannot be shown again."""
    from mien_service.operations.keys import issue_key
    from mien_service.schemas.keys import NewKey

    key = issue_key(call, NewKey(**_fields(call, fields["collection"], fields)))
    if key.collection and key.collection not in call.service.cache.current().collections:
        click.echo(f"Note: nobody is enrolled in {printable(key.collection)} yet.", err=True)
    _print_notice(key)
    if as_json:
        print_json(key)
    else:
        click.echo(key.key)


@keys.command("list")
@json_option
@on_database()
def list_keys(call: "Call", as_json: bool) -> None:
    """List the stored keys, without their secrets."""
    from mien_service.operations.keys import list_keys

    found = list_keys(call).items
    if as_json:
        print_json(found)
    else:
        _print_keys(found)


@keys.command()
@click.argument("key_id")
@click.option("--rename", "name", metavar="NAME", help="Its new name.")
@door_option
@decision_only_option
@require_live_option
@allow_unsure_option
@challenge_option
@expires_option
@json_option
@on_database()
def change(call: "Call", key_id: str, as_json: bool, **options: Any) -> None:
    """Change a key. The doors given replace all that it has. Its secret stays the same."""
    from mien_service.operations.keys import change_key
    from mien_service.schemas.keys import KeyChange

    changes = _fields(call, None, options)
    if not changes:
        raise click.UsageError("Give at least one change.")
    key = change_key(call, key_id, KeyChange(**changes))
    _print_notice(key)
    if as_json:
        print_json(key)
    else:
        _print_keys([key])


@keys.command()
@click.argument("key_id")
@on_database()
def revoke(call: "Call", key_id: str) -> None:
    """Revoke a key on every replica, within a second."""
    from mien_service.operations.keys import revoke_key

    revoke_key(call, key_id)
    click.echo("Revoked.")


def _fields(call: "Call", collection: str | None, options: dict[str, Any]) -> dict[str, Any]:
    """The API's fields for the options that were given."""
    from mien_service.operations.doors import find_door

    fields = {name: value for name, value in options.items() if value is not None}
    if ids := [find_door(call, door, collection).id for door in fields.pop("doors")]:
        fields |= {"door_id": ids[0], "other_door_ids": ids[1:]}
    if fields.get("expires_at") == "never":
        fields["expires_at"] = None
    return fields


def _print_notice(key: "Key") -> None:
    if key.notice:
        click.echo(f"Note: {key.notice}", err=True)


def _print_keys(found: "list[Key]") -> None:
    rows = (
        (
            key.id,
            key.name,
            ", ".join([*key.scopes, *(["decision only"] if key.decision_only else [])]),
            key.collection or "all",
            f"{key.door} and {len(key.other_door_ids)} more"
            if key.door and key.other_door_ids
            else key.door,
            ("live or unsure" if key.allow_unsure else "live") if key.require_live else "any",
            key.last_seen_at and f"{key.last_seen_at:%Y-%m-%d %H:%M} UTC",
            key.expires_at and f"{key.expires_at:%Y-%m-%d %H:%M} UTC",
            key.revoked_at and key.revoked_at.date(),
        )
        for key in found
    )
    columns = ["Id", "Name", "Scopes", "Collection", "Door", "Faces", "Last seen", "Expires"]
    print_table([*columns, "Revoked"], rows)
