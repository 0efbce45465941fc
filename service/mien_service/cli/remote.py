"""What the commands that call a running service share: its address, the key and exit codes."""

import functools
from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NoReturn

import click

from mien_service.cli.output import printable
from mien_service.errors import Unavailable

if TYPE_CHECKING:
    from mien_service.client import ServiceError


nose_option = click.option(
    "--nose", type=(float, float), metavar="X Y", help="A point on the face that is meant."
)


class Exit(IntEnum):
    OK = 0
    NEGATIVE = 1
    """Not a match, or a photo was rejected."""
    BAD_INPUT = 2
    NO_SERVICE = 3
    """Unreachable, failing, or refusing the key."""
    INTERRUPTED = 130


def calls_service(command: Callable[..., Exit | None]) -> Callable[..., None]:
    """Add the connection's options, pass a `Client` first, and exit as the command returns."""

    @click.option("--url", envvar="MIEN_URL", show_envvar=True, help="Default: this machine.")
    @click.option(
        "--api-key",
        envvar="MIEN_API_KEY",
        show_envvar=True,
        help="Default, for this machine: the key file in the data folder.",
    )
    @click.option("--collection", envvar="MIEN_COLLECTION", show_envvar=True)
    @functools.wraps(command)
    def run(url: str | None, api_key: str | None, collection: str | None, **options: Any) -> None:
        from httpx import InvalidURL

        from mien_models.errors import DataError
        from mien_service.client import DEFAULT_URL, Client, ServiceError

        url = url or DEFAULT_URL
        try:
            with Client(url, api_key or local_key(url), collection=collection) as client:
                code = command(client, **options)
        except ServiceError as error:
            _fail(f"{error.detail} [{error.code}]", _exit_for(error))
        except Unavailable as error:
            _fail(error.detail, Exit.NO_SERVICE)
        except KeyboardInterrupt:
            code = Exit.INTERRUPTED
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has left.
        except (DataError, InvalidURL, OSError, UnicodeError) as error:
            _fail(str(error), Exit.BAD_INPUT)
        raise click.exceptions.Exit(code or Exit.OK)

    return run


def about_the_photo(failure: "ServiceError | OSError") -> "ServiceError":
    """The failure as a verdict on one input. One that the next would meet as well is raised."""
    from mien_service.client import ServiceError

    if isinstance(failure, OSError):
        return ServiceError("unreadable", f"{failure.strerror}.")
    if _exit_for(failure) is Exit.NO_SERVICE:
        raise failure
    return failure


def _exit_for(error: "ServiceError") -> Exit:
    is_input = error.status in (404, 409, 413, 415, 422) and error.code != "unexpected_reply"
    return Exit.BAD_INPUT if is_input else Exit.NO_SERVICE


def _fail(message: str, code: Exit) -> NoReturn:
    click.echo(f"Error: {printable(message)}", err=True)
    raise click.exceptions.Exit(code)


def local_key(url: str) -> str | None:
    """The key that the first start wrote. It is never sent to another machine."""
    from httpx import URL

    from mien_service.client.connection import LOOPBACK
    from mien_service.settings import Settings

    if URL(url).host not in LOOPBACK:
        return None
    key_file = Settings().key_file
    return key_file.read_text() if key_file.exists() else None
