"""`mien reconstruct`: a face redrawn by the model."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.output import json_option, print_json, printable
from mien_service.cli.paths import FILE, NEW_FILE
from mien_service.cli.remote import calls_service, nose_option

if TYPE_CHECKING:
    from mien_service.client import Client
    from mien_service.schemas.faces import Parameters


@click.command()
@click.argument("source", type=FILE)
@click.option("--output", "-o", type=NEW_FILE, required=True, help="The PNG file to write.")
@click.option("--mode", type=click.Choice(["coded", "shape_free", "standardised"]), default="coded")
@click.option(
    "--length",
    type=click.Choice(["short", "long"]),
    default="short",
    help="The paper's 83 numbers, or a longer code for a closer likeness.",
)
@nose_option
@json_option
@calls_service
def reconstruct(
    client: "Client", source: Path, output: Path, as_json: bool, **options: Any
) -> None:
    """Code a face in a few numbers and redraw it from them.

    SOURCE is a photo, or a .json file that this command printed with --json.
    """
    if output.exists() and output.samefile(source):
        raise click.UsageError("--output would overwrite SOURCE.")
    is_code = source.suffix.lower() == ".json"
    result = client.reconstruct(_parameters(source) if is_code else source, **options)
    output.write_bytes(base64.b64decode(result.image))
    if as_json:
        print_json(result.model_dump(exclude={"image"}))
    else:
        lists = ", ".join(f"{len(values)} {name}" for name, values in result.parameters if values)
        click.echo(f"Wrote {printable(output)}. Numbers in the code: {lists}.")


def _parameters(file: Path) -> "Parameters":
    import json

    from mien_service.schemas.faces import Parameters

    try:
        return Parameters.model_validate(json.loads(file.read_bytes())["parameters"])
    except (ValueError, KeyError, TypeError):
        raise click.UsageError(f"{file} is not JSON with `parameters`, as --json prints.") from None
