"""`mien capture`: enrolling somebody from a door's own camera."""

from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.cameras import camera_options, cameras_of
from mien_service.cli.output import printable
from mien_service.cli.remote import Exit, about_the_photo, calls_service

if TYPE_CHECKING:
    from mien_service.camera.views import View
    from mien_service.client import Client

POSES = ("Look at the camera.", "Turn a little to one side.", "Turn a little to the other.")
INTERVAL, SECONDS = 1.5, 45


@click.command()
@click.argument("subject")
@camera_options
@click.option("--consent", help="A note of how and when the person agreed.")
@calls_service
def capture(client: "Client", subject: str, consent: str | None, **options: Any) -> Exit:
    """Enrol three photos of SUBJECT, who stands alone at a door's camera.

    The camera is given as for `mien watch`. With --config, --door chooses among the file's.
    The key must be one that may enrol, so the file's keys are not used.

    Exits with 1 if no photo was stored.
    """
    from mien_service.camera.views import views

    door = options.pop("door")
    cameras = [each for each in cameras_of(**options) if each.door in (door, None) or not door]
    if len(cameras) != 1:
        raise click.UsageError("Give one source, or a --door that has one camera in the file.")
    click.pause(f"Press a key when {printable(subject)} stands at the camera, alone.", err=True)
    stored, said = 0, ""
    click.echo(POSES[0], err=True)
    for view in views(cameras[0], client, INTERVAL, SECONDS):
        obstacle = _enrol(client, subject, consent, view)
        if obstacle and obstacle != said:
            click.echo(printable(obstacle), err=True)
        stored, said = stored + (not obstacle), obstacle
        if stored == len(POSES):
            break
        if not obstacle:
            click.echo(f"Stored. {POSES[stored]}", err=True)
    click.echo(f"Stored {stored} of {len(POSES)} photos of {printable(subject)}.")
    return Exit.OK if stored else Exit.NEGATIVE


def _enrol(client: "Client", subject: str, consent: str | None, view: "View") -> str:
    """Why the view was not stored, or nothing if it was."""
    from mien_service.client import ServiceError

    if len(view.visitors) != 1:
        return "Several faces are in view." if view.visitors else "No face is in view."
    nose = view.visitors[0].points["nose_tip"]
    try:
        enrolment = client.enrol(subject, [view.photo], [nose], consent=consent, unique=True)
    except ServiceError as failure:
        if not (rejected := about_the_photo(failure).facts.get("rejected")):
            raise
        return str(rejected[0].detail).replace("images[0]", "The photo")
    return "The picture has not changed." if enrolment.accepted[0].duplicate else ""
