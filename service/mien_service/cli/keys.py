"""`mien keys`: on the server's own database, so that it works when every key is lost."""

from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.listing import ListingGroup
from mien_service.cli.local import on_database
from mien_service.cli.output import json_option, print_json, print_table, printable

if TYPE_CHECKING:
    from mien_service.operations.call import Call


@click.group(cls=ListingGroup)
def keys() -> None:
    """Make, list and revoke API keys. Run it on the server."""


@keys.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(["identify", "enrol", "metrics", "admin"]),
    multiple=True,
    default=["identify"],
    help="Repeat it for several.",
)
@click.option("--collection", help="The only collection that the key may touch.")
@click.option("--decision-only", is_flag=True, help="Answer it without matches or scores.")
@json_option
@on_database()
def create(call: "Call", as_json: bool, **fields: Any) -> None:
    """Make a key called NAME and print it. It cannot be shown again."""
    from mien_service.operations.keys import issue_key
    from mien_service.schemas.admin import NewKey

    key = issue_key(call, NewKey(**fields))
    if key.collection and key.collection not in call.service.cache.current().collections:
        click.echo(f"Note: nobody is enrolled in {printable(key.collection)} yet.", err=True)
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
        return
    rows = (
        (
            key.id,
            key.name,
            ", ".join([*key.scopes, *(["decision only"] if key.decision_only else [])]),
            key.collection or "all",
            key.revoked_at and key.revoked_at.date(),
        )
        for key in found
    )
    print_table(["Id", "Name", "Scopes", "Collection", "Revoked"], rows)


@keys.command()
@click.argument("key_id")
@on_database()
def revoke(call: "Call", key_id: str) -> None:
    """Revoke a key on every replica, within a second."""
    from mien_service.operations.keys import revoke_key

    revoke_key(call, key_id)
    click.echo("Revoked.")
