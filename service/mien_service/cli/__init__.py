"""The `mien` command. Its modules import heavy libraries only when a command runs."""

import click


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="mien")
def main() -> None:
    """Enrol people's faces and identify them."""
