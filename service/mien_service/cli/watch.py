"""`mien watch`."""

import click


@click.command()
def watch() -> None:
    """Feed a camera or a video file to the service."""
