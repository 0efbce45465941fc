"""`mien doctor`: on the server's own database, whether or not the service is running."""

import textwrap
from typing import TYPE_CHECKING

import click

from mien_service.cli.local import on_database
from mien_service.cli.output import json_option, print_json, printable

if TYPE_CHECKING:
    from mien_service.operations.call import Call

COLOURS = {"problem": "red", "warning": "yellow", "ok": "green"}
INDENT = " " * 9


@click.command()
@json_option
@on_database()
def doctor(call: "Call", as_json: bool) -> None:
    """Check the installation, and say what to do about each finding. Run it on the server.

    Exits with 1 if there is a problem. Warnings alone give 0.
    """
    from mien_service.operations.doctor import examine

    findings = examine(call).items
    if as_json:
        print_json(findings)
    for finding in () if as_json else findings:
        level = click.style(finding.level.ljust(len(INDENT)), COLOURS[finding.level])
        click.echo(level + printable(finding.detail))
        if finding.advice:
            click.echo(textwrap.indent(textwrap.fill(printable(finding.advice), 90), INDENT))
    if any(finding.level == "problem" for finding in findings):
        raise click.exceptions.Exit(1)
