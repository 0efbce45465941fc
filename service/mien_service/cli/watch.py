"""`mien watch`: feeding cameras and video files to the service."""

import json
import threading
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from mien_service.cli.cameras import camera_options, cameras_of
from mien_service.cli.identify import max_fpir_option, min_face_option, require_live_option
from mien_service.cli.output import json_option, printable, write_private
from mien_service.cli.remote import Exit, calls_service, local_key

if TYPE_CHECKING:
    from mien_service.camera.feed import Arrived, Event
    from mien_service.camera.settings import CameraSettings
    from mien_service.client import Client

News: TypeAlias = "Event | Exception | None"
"""A feed ends with an exception or with None."""


@click.command()
@camera_options
@click.option(
    "--fps",
    type=float,
    help="The most frames to send a second. Default: 10 from a camera, and all of a file.",
)
@min_face_option
@max_fpir_option
@require_live_option
@click.option("--check", is_flag=True, help="Save a picture, say what is wrong with it, and stop.")
@json_option
@calls_service
def watch(_: "Client", check: bool, as_json: bool, **options: Any) -> Exit:
    """Feed cameras or video files to the service, and print who arrives.

    A source is an rtsp:// or http:// address, a webcam's number, or a file. Write DOOR=SOURCE to
    name its door. Other users of a machine can see a command's arguments, so give addresses that
    hold a password in --config, or in MIEN_SOURCES with spaces between them.

    It reads a file to its end. With a camera it runs until it is stopped or its key is refused.
    """
    cameras = cameras_of(**options)
    if len(cameras) == 1:
        named = {cameras[0].door or "": cameras[0]}
    else:
        doors = [camera.door for camera in cameras]
        named = {
            camera.door if camera.door and doors.count(camera.door) == 1 else f"Source {n}": camera
            for n, camera in enumerate(cameras, 1)
        }
    return _check(named) if check else _feed(named, as_json)


def _client_of(camera: "CameraSettings") -> "Client":
    """A camera's own settings win over the command's."""
    from mien_service.client import DEFAULT_URL, Client

    context = click.get_current_context()
    url = camera.url or context.params["url"] or DEFAULT_URL
    key = camera.key.get_secret_value() if camera.key else context.params["api_key"]
    collection = camera.collection or context.params["collection"]
    return context.with_resource(Client(url, key or local_key(url), collection=collection))


def _check(cameras: "dict[str, CameraSettings]") -> Exit:
    from mien_models.errors import DataError
    from mien_service.camera.position import best_view, drawn, flaws
    from mien_service.images import encode_jpeg

    code = Exit.OK
    for number, (name, camera) in enumerate(cameras.items(), 1):
        prefix, file = f"{name}: " if name else "", Path(f"camera-{number}.jpg")
        try:
            view = best_view(camera, _client_of(camera))
        except DataError as error:
            click.echo(printable(f"{prefix}{error}"), err=True)
            code = Exit.BAD_INPUT
            continue
        write_private(file, encode_jpeg(drawn(view)))
        found = list(flaws(view, camera))
        for line in (f"Saved {file}.", *(found or ["The position is good."])):
            click.echo(printable(prefix + line))
        code = max(code, Exit.NEGATIVE) if found else code
    return code


def _feed(cameras: "dict[str, CameraSettings]", as_json: bool) -> Exit:
    """A feed that is refused stops no other. The last refusal is raised when all have ended."""
    from mien_service.camera.feed import Feed

    queue = SimpleQueue[tuple[str, News]]()

    def emit(name: str, news: News) -> None:
        queue.put((name, news))

    feeds = {n: Feed(each, _client_of(each), partial(emit, n)) for n, each in cameras.items()}
    for name, feed in feeds.items():
        threading.Thread(target=_run, args=[feed.run, partial(emit, name)], daemon=True).start()
    failure = None
    while feeds:
        name, news = queue.get()
        if news is None or isinstance(news, Exception):
            del feeds[name]
            failure = news or failure
            if news and feeds:
                _show(name, f"Stopped. {news}", as_json)
        else:
            _show(name, news, as_json)
    if failure:
        raise failure
    return Exit.OK


def _run(run: Callable[[], None], emit: Callable[[News], None]) -> None:
    try:
        run()
    except Exception as error:
        emit(error)
    else:
        emit(None)


def _show(name: str, event: "Event", as_json: bool) -> None:
    if isinstance(event, str):
        click.echo(_line(f"{name}: {event}" if name else event), err=True)
    elif as_json:
        click.echo(json.dumps(event.arrival.model_dump(mode="json") | {"position": event.position}))
    else:
        click.echo(_line(_sentence(event)))


def _sentence(arrived: "Arrived") -> str:
    arrival = arrived.arrival
    where = "" if arrived.position is None else f", {arrived.position:.1f} s into the file"
    again = " again" if arrival.repeat else ""
    liveness = arrival.liveness or "liveness not checked"
    return f"{arrival.subject} arrived{again} at {arrival.door}{where} ({liveness})."


def _line(text: str) -> str:
    return f"{datetime.now():%X} {printable(text)}"
