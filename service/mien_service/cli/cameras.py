"""How the commands that read cameras are told of them."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.paths import FILE

if TYPE_CHECKING:
    from mien_service.camera.settings import CameraSettings

_OPTIONS = (
    click.argument("sources", nargs=-1, envvar="MIEN_SOURCES"),
    click.option("--config", type=FILE, help="A TOML file of cameras, in place of SOURCES."),
    click.option("--door", help="For a source with no DOOR= before it. Default: the key's."),
    click.option(
        "--zone",
        type=(float, float, float, float),
        metavar="LEFT TOP RIGHT BOTTOM",
        help="Faces outside it are ignored. Each is a share of the picture, from 0 to 1.",
    ),
    click.option(
        "--rotate", type=click.Choice([0, 90, 180, 270]), default=0, help="Degrees clockwise."
    ),
    click.option("--aspect", metavar="W:H", help="The true shape of a squeezed picture."),
    click.option(
        "--max-size",
        type=int,
        metavar="PIXELS",
        help="Frames are reduced to this on their longer side. Default: 1280.",
    ),
    click.option(
        "--ffmpeg",
        type=(str, str),
        multiple=True,
        callback=lambda _context, _option, pairs: dict(pairs),
        metavar="NAME VALUE",
        help="An option for opening the sources, such as: video_size 1280x720.",
    ),
)


def camera_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return functools.reduce(lambda decorated, option: option(decorated), _OPTIONS[::-1], command)


def cameras_of(
    sources: tuple[str, ...], config: Path | None, **options: Any
) -> "list[CameraSettings]":
    """The options hold for every camera that does not say otherwise."""
    from mien_service.camera.settings import CameraSettings, read_cameras

    if bool(sources) == bool(config):
        raise click.UsageError("Give either sources or --config.")
    given = {name: value for name, value in options.items() if value is not None}
    if config:
        return read_cameras(config, given)
    return [CameraSettings.of(given | _split(text), "The options") for text in sources]


def _split(text: str) -> dict[str, str]:
    named = None if Path(text).is_file() else re.fullmatch(r"([^=/:@]+)=(.+)", text)
    return {"door": named[1], "source": named[2]} if named else {"source": text}
