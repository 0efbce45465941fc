"""`mien enrol`: many people at once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from mien_service.cli.folders import is_photo, loose_photos, photos_among, skipped_photos
from mien_service.cli.manifest import Person, people_in_folder, people_in_table
from mien_service.cli.output import json_option, print_json, print_table, printable, progress_bar
from mien_service.cli.paths import FILE_OR_FOLDER
from mien_service.cli.remote import Exit, about_the_photo, calls_service

if TYPE_CHECKING:
    from mien_service.client import Client


@dataclass(frozen=True)
class Verdict:
    file: Path
    subject: str | None
    outcome: Literal["enrolled", "already_enrolled", "rejected"]
    code: str | None = None
    """Why it was rejected, or a warning about an enrolled photo."""
    detail: str | None = None


@click.command()
@click.argument("sources", nargs=-1, required=True, type=FILE_OR_FOLDER)
@click.option("--subject", help="SOURCES are photos, or folders of photos, of this one person.")
@click.option("--jobs", type=click.IntRange(1, 32), default=4, help="Requests at a time.")
@click.option("--encoding", default="utf-8-sig", help="Of a CSV file.")
@click.option("--force", is_flag=True, help="Do not compare with the subject's stored photos.")
@json_option
@calls_service
def enrol(
    client: "Client",
    sources: tuple[Path, ...],
    subject: str | None,
    jobs: int,
    encoding: str,
    force: bool,
    as_json: bool,
) -> Exit:
    """Enrol people from a folder or a CSV file.

    A folder holds one folder of photos for each person. A CSV file has the columns subject and
    image, and may have label, nose_x, nose_y, consent and expires_at.

    To resume, run it again: a photo is only ever stored once. Exits with 1 if any was rejected.
    """
    for folder in filter(Path.is_dir, sources):
        for file, reason in skipped_photos(folder):
            click.echo(f"Skipped {printable(file)}: {reason}.", err=True)
    people: list[Person] = []
    verdicts: list[Verdict] = []
    if subject is not None:
        people.append(Person(subject, dict.fromkeys(photos_among(sources))))
    else:
        for source in sources:
            if source.is_dir():
                people += people_in_folder(source)
                verdicts += [
                    Verdict(file, None, "rejected", "no_subject", "It is in nobody's folder.")
                    for file in loose_photos(source)
                ]
            elif is_photo(source):
                raise click.UsageError(f"Say whose photo {source} is, with --subject.")
            else:
                people += people_in_table(source, encoding)
    try:
        verdicts += _enrol_all(client, people, jobs, force)
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to resume.", err=True)
        raise
    verdicts.sort(key=lambda verdict: verdict.file)
    _report(verdicts, as_json)
    return Exit.NEGATIVE if any(one.outcome == "rejected" for one in verdicts) else Exit.OK


def _enrol_all(client: "Client", people: list[Person], jobs: int, force: bool) -> Iterator[Verdict]:
    from concurrent.futures import ThreadPoolExecutor

    with progress_bar() as bar, ThreadPoolExecutor(jobs) as pool:
        task = bar.add_task("Enrolling", total=sum(len(person.photos) for person in people))
        # On an error, `map` cancels whoever has not been started.
        for verdicts in pool.map(lambda person: list(_enrol_person(client, person, force)), people):
            bar.advance(task, len(verdicts))
            yield from verdicts


def _enrol_person(client: "Client", person: Person, force: bool) -> Iterator[Verdict]:
    from mien_service.client import ServiceError

    def rejected(file: Path, code: str, detail: str) -> Verdict:
        return Verdict(file, person.subject, "rejected", code, detail)

    files = []
    for file in person.photos:
        try:
            file.open("rb").close()
            files.append(file)
        except OSError as failure:
            error = about_the_photo(failure)
            yield rejected(file, error.code, error.detail)
    if not files:
        return
    try:
        noses = [person.photos[file] for file in files]
        enrolment = client.enrol(person.subject, files, noses, force=force, **person.details)
        accepted, rejections = enrolment.accepted, enrolment.rejected
    except (ServiceError, OSError) as failure:
        error = about_the_photo(failure)
        if "rejected" not in error.facts:
            yield from (rejected(file, error.code, error.detail) for file in files)
            return
        accepted, rejections = [], error.facts["rejected"]

    for one in rejections:
        file = files[one.index]
        yield rejected(file, one.code, one.detail.replace(f"images[{one.index}]", file.name))
    for photo in accepted:
        other = photo.also_enrolled_as
        yield Verdict(
            files[photo.index],
            person.subject,
            "already_enrolled" if photo.duplicate else "enrolled",
            other and "also_enrolled_as",
            other and f"This face also matches {other}.",
        )


def _report(verdicts: list[Verdict], as_json: bool) -> None:
    tally = Counter(verdict.outcome for verdict in verdicts)
    people = len({verdict.subject for verdict in verdicts if verdict.outcome != "rejected"})
    if as_json:
        counts = {name: tally[name] for name in ("enrolled", "already_enrolled", "rejected")}
        print_json({"subjects": people, **counts, "photos": verdicts})
        return
    if notable := [one for one in verdicts if one.code]:
        rows = ((one.file, one.subject, one.outcome, one.code, one.detail) for one in notable)
        print_table(["File", "Subject", "Outcome", "Code", "Detail"], rows)
        click.echo()
    click.echo(
        f"Subjects: {people}. Photos: {tally['enrolled']} enrolled, "
        f"{tally['already_enrolled']} already enrolled, {tally['rejected']} rejected."
    )
