"""`mien identify` and `mien verify`: putting a name to a face."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.folders import photos_at
from mien_service.cli.output import json_option, print_json, print_table, progress_bar
from mien_service.cli.paths import FILE, FILE_OR_FOLDER
from mien_service.cli.remote import Exit, about_the_photo, calls_service, nose_option

if TYPE_CHECKING:
    from mien_service.client import Client
    from mien_service.schemas.identifications import Identification, Sighting, Verification

min_face_option = click.option(
    "--min-face", type=float, metavar="PIXELS", help="The narrowest face to look for."
)
cues_option = click.option("--cues", help="Such as shape,grey. Default: all.")
max_fpir_option = click.option(
    "--max-fpir", type=float, help="The share of strangers that may be named, if lower than usual."
)
require_live_option = click.option(
    "--require-live", is_flag=True, help="Name only a live face, even if the key does not ask it."
)

VIDEO_SUFFIXES = {".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".ts", ".webm"}


@click.command()
@click.argument("photos", nargs=-1, required=True, type=FILE_OR_FOLDER)
@nose_option
@min_face_option
@click.option("--top", type=click.IntRange(1, 10), default=3, help="Candidates to list.")
@click.option("--all-faces", is_flag=True, help="Answer for every face, not only the largest.")
@click.option("--burst", is_flag=True, help="The photos are frames of one visit: answer once.")
@cues_option
@max_fpir_option
@require_live_option
@json_option
@calls_service
def identify(
    client: "Client", photos: tuple[Path, ...], burst: bool, as_json: bool, **options: Any
) -> Exit:
    """Say who is in each photo, folder of photos, or short video.

    Exits with 0 if every face is named, 1 if one is not, and 2 if a photo cannot be used.
    """
    from mien_service.client import ServiceError

    code = Exit.OK
    replies: list[dict[str, object]] = []
    rows: list[list[object]] = []
    with progress_bar(transient=True) as bar:
        files = photos_at(photos)
        probes = [(photos[0], {"image": files})] if burst else [(f, _probe(f)) for f in files]
        for file, probe in bar.track(probes, description="Identifying"):
            try:
                result = client.identify(**probe, **options)
            except (ServiceError, OSError) as failure:
                error = about_the_photo(failure)
                code = Exit.BAD_INPUT
                replies.append({"file": file, "code": error.code, "detail": error.detail})
                rows.append([file, error.code, None, error.detail])
                continue
            if any(face.decision != "match" for face in result.faces or [result]):
                code = max(code, Exit.NEGATIVE)
            replies.append({"file": file, **result.model_dump()})
            rows += _rows(file, result)
    if as_json:
        print_json(replies)
    else:
        print_table(["Photo", "Decision", "Subject", "Nearest (score)"], rows)
    return code


def _probe(file: Path) -> dict[str, Any]:
    return {"video" if file.suffix.lower() in VIDEO_SUFFIXES else "image": file}


def _decision(answer: "Sighting | Verification") -> str:
    """With its reason, unless that only says the same."""
    is_plain = answer.reason in (None, "no_one_close", "several_close")
    return answer.decision if is_plain else f"{answer.decision} ({answer.reason})"


def _rows(file: Path, result: "Identification") -> Iterator[list[object]]:
    for face in result.faces or [result]:
        where = " at {:.0f} {:.0f}".format(*face.face.points["nose_tip"]) if result.faces else ""
        nearest = ", ".join(f"{one.subject} ({one.score:.1f})" for one in face.matches or [])
        yield [f"{file}{where}", _decision(face), face.subject, nearest]


@click.command()
@click.argument("photo", type=FILE_OR_FOLDER)
@click.argument("other_photo", type=FILE, required=False)
@click.option("--subject", help="In place of OTHER_PHOTO: an enrolled person.")
@nose_option
@min_face_option
@cues_option
@max_fpir_option
@require_live_option
@json_option
@calls_service
def verify(
    client: "Client", photo: Path, other_photo: Path | None, as_json: bool, **options: Any
) -> Exit:
    """Check a photo against a subject or a second photo.

    PHOTO may also be a short video, or a folder of frames of one visit.

    Exits with 0 for a match and 1 otherwise.
    """
    if (other_photo is None) == (options["subject"] is None):
        raise click.UsageError("Give either a second photo or --subject.")
    probe: dict[str, Any] = {"image": photos_at([photo])} if photo.is_dir() else _probe(photo)
    result = client.verify(**probe, other_image=other_photo, **options)
    if as_json:
        print_json(result)
    elif result.score is None or result.threshold is None:
        click.echo(_decision(result))
    else:
        click.echo(f"{_decision(result)}: score {result.score:.1f}, {result.threshold:.1f} needed")
    return Exit.OK if result.decision == "match" else Exit.NEGATIVE
