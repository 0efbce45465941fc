"""`mien watch`: feeding cameras and video files to the service."""

import json
import re
import threading
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from mien_service.cli.identify import max_fpir_option, min_face_option, require_live_option
from mien_service.cli.output import json_option, printable
from mien_service.cli.remote import calls_service

if TYPE_CHECKING:
    from mien_service.camera.feed import Arrived, Event
    from mien_service.client import Client

Outcome: TypeAlias = "Event | Exception | None"
"""A feed ends with an exception or with None."""


@click.command()
@click.argument("sources", nargs=-1, required=True, envvar="MIEN_SOURCES")
@click.option("--door", help="For a source with no DOOR= before it. Default: the key's name.")
@click.option(
    "--fps",
    type=click.FloatRange(1),
    help="The most frames to send a second. Default: 10 from a camera, and all of a file.",
)
@click.option(
    "--max-size",
    type=click.IntRange(160, 4096),
    default=1280,
    metavar="PIXELS",
    help="Frames are reduced to this on their longer side.",
)
@click.option(
    "--rotate", type=click.Choice([0, 90, 180, 270]), default=0, help="Degrees clockwise."
)
@click.option(
    "--ffmpeg",
    type=(str, str),
    multiple=True,
    metavar="NAME VALUE",
    help="An option for opening the sources, such as: video_size 1280x720.",
)
@min_face_option
@max_fpir_option
@require_live_option
@json_option
@calls_service
def watch(
    client: "Client",
    sources: tuple[str, ...],
    door: str | None,
    fps: float | None,
    max_size: int,
    rotate: int,
    ffmpeg: tuple[tuple[str, str], ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Feed cameras or video files to the service, and print who arrives.

    A source is an rtsp:// or http:// address, a webcam's number, or a file. Write DOOR=SOURCE to
    name its door. Other users of a machine can see a command's arguments, so give addresses that
    hold a password in MIEN_SOURCES, with spaces between them.

    It reads a file to its end. With a camera it runs until it is stopped or its key is refused.
    """
    from mien_service.camera.feed import Feed, Framing
    from mien_service.camera.sources import Source

    outcomes = SimpleQueue[tuple[str, Outcome]]()

    def emit(name: str, outcome: Outcome) -> None:
        outcomes.put((name, outcome))

    framing, threads = Framing(max_size, rotate, fps), []
    for number, text in enumerate(sources, 1):
        own_door, address = _split(text)
        name = own_door or (f"Source {number}" if len(sources) > 1 else "")
        source, own_emit = Source.at(address, dict(ffmpeg)), partial(emit, name)
        feed = Feed(source, framing, client.watch(door=own_door or door, **options), own_emit)
        threads.append(threading.Thread(target=_run, args=[feed.run, own_emit], daemon=True))
    for thread in threads:
        thread.start()
    for _ in threads:
        while (told := outcomes.get())[1] is not None:
            _show(*told, as_json)


def _split(text: str) -> tuple[str | None, str]:
    named = None if Path(text).is_file() else re.fullmatch(r"([^=/:@]+)=(.+)", text)
    return (named[1], named[2]) if named else (None, text)


def _run(run: Callable[[], None], emit: Callable[[Outcome], None]) -> None:
    try:
        run()
    except Exception as error:
        emit(error)
    else:
        emit(None)


def _show(name: str, outcome: Outcome, as_json: bool) -> None:
    if isinstance(outcome, Exception):
        raise outcome
    if isinstance(outcome, str):
        click.echo(_line(f"{name}: {outcome}" if name else outcome), err=True)
    elif outcome and as_json:
        fields = outcome.arrival.model_dump(mode="json") | {"position": outcome.position}
        click.echo(json.dumps(fields))
    elif outcome:
        click.echo(_line(_sentence(outcome)))


def _sentence(arrived: "Arrived") -> str:
    arrival = arrived.arrival
    where = "" if arrived.position is None else f", {arrived.position:.1f} s into the file"
    again = " again" if arrival.repeat else ""
    liveness = arrival.liveness or "liveness not checked"
    return f"{arrival.subject} arrived{again} at {arrival.door}{where} ({liveness})."


def _line(text: str) -> str:
    return f"{datetime.now():%X} {printable(text)}"
