"""What the commands that open the database themselves share."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.output import printable

if TYPE_CHECKING:
    from mien_service.settings import Settings

Command = Callable[..., None]


def storage_options(command: Command) -> Command:
    folder = click.Path(file_okay=False, path_type=Path)
    command = click.option("--database-url", help="Default: SQLite in the data folder.")(command)
    return click.option("--data-dir", type=folder, help="Default: ./mien-data.")(command)


@contextmanager
def explained() -> Iterator[None]:
    """A refusal becomes a message and an exit code."""
    from pydantic import ValidationError

    from mien_models.errors import DataError, ModelError
    from mien_service.errors import MienError, cause_of

    try:
        yield
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {cause_of(each)}" for each in error.errors())
        raise click.UsageError("; ".join(faults)) from None
    except (MienError, ModelError, DataError, OSError) as error:
        raise click.ClickException(printable(error)) from None


def read_settings(**options: Any) -> "Settings":
    """Options win over `MIEN_` variables."""
    from mien_service.settings import Settings

    return Settings(**{name: value for name, value in options.items() if value is not None})


def on_database(*, create: bool = False) -> Callable[[Command], Command]:
    """Give the command a `Call` with an administrator's powers, and the options to find it."""

    def decorate(command: Command) -> Command:
        @storage_options
        @functools.wraps(command)
        def run(data_dir: Path | None, database_url: str | None, **arguments: Any) -> None:
            from mien_service.operations.call import Call
            from mien_service.service import Service

            with explained():
                settings = read_settings(data_dir=data_dir, database_url=database_url)
                if not (create or settings.database_url or settings.database_file.exists()):
                    raise click.ClickException(
                        f"There is no Mien database in {settings.data_dir.absolute()}. "
                        "Give --data-dir or --database-url, or start with `mien serve`."
                    )
                with Service(settings) as service:
                    command(Call.local(service), **arguments)

        return run

    return decorate
