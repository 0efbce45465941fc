"""Carrying out an import's plan, and reporting on each photo."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import click

from mien_service.cli.output import print_json, print_table, progress_bar
from mien_service.cli.remote import Exit, about_the_photo
from mien_service.client import Client, ServiceError
from mien_service.client.batches import BATCH_BYTES
from mien_service.importing.files import File
from mien_service.importing.plan import Person, Plan


@dataclass(frozen=True)
class Verdict:
    file: str
    subject: str | None
    outcome: Literal["enrolled", "already_enrolled", "planned", "rejected"]
    code: str | None = None
    """Why it was rejected, or a warning about an enrolled photo."""
    detail: str | None = None
    line: int | None = None
    """In the spreadsheet that `file` is."""


def carry_out(client: Client, plan: Plan, jobs: int, force: bool, as_json: bool) -> Exit:
    try:
        verdicts = _rejections(plan) + list(_enrol_all(client, plan, jobs, force))
    except BaseException:
        click.echo("Stopped. Run the same command again to resume.", err=True)
        raise
    kept = {verdict.subject for verdict in verdicts if verdict.outcome != "rejected"}
    without_photos = sum(not person.photos for person in plan.people.values())
    outcomes = ("enrolled", "already_enrolled", "rejected")
    return _report(len(kept) + without_photos, verdicts, outcomes, as_json)


def show_plan(plan: Plan, as_json: bool) -> Exit:
    """Report what would be sent."""
    people = plan.people.values()
    verdicts = _rejections(plan) + [
        Verdict(photo.name, person.subject, "planned")
        for person in people
        for photo in person.photos
    ]
    details = {person.subject: person.details for person in people}
    if not as_json:
        columns = list(dict.fromkeys(column for person in people for column in person.details))
        rows = ([one.subject, len(one.photos), *map(one.details.get, columns)] for one in people)
        print_table(["Subject", "Photos", *columns], rows)
        click.echo("\nThis is a dry run. Nothing was sent, so no face was checked.\n")
    return _report(len(people), verdicts, ("planned", "rejected"), as_json, details=details)


def _rejections(plan: Plan) -> list[Verdict]:
    return [Verdict(outcome="rejected", **dict(entry)) for entry in plan.rejected]


def _enrol_all(client: Client, plan: Plan, jobs: int, force: bool) -> Iterator[Verdict]:
    people = plan.people.values()
    with progress_bar() as bar, ThreadPoolExecutor(jobs) as pool:
        task = bar.add_task("Enrolling", total=sum(len(person.photos) for person in people))
        # On an error, `map` cancels whoever has not been started.
        for verdicts in pool.map(lambda person: list(_enrol(client, person, force)), people):
            bar.advance(task, len(verdicts))
            yield from verdicts


def _enrol(client: Client, person: Person, force: bool) -> Iterator[Verdict]:
    if not person.photos:
        yield from _create(client, person.subject)
    loaded: dict[File, bytes] = {}
    for photo in person.photos:
        try:
            loaded[photo] = photo.read()
        except OSError as failure:
            error = about_the_photo(failure)
            yield Verdict(photo.name, person.subject, "rejected", error.code, error.detail)
        if sum(map(len, loaded.values())) >= BATCH_BYTES:
            yield from _send(client, person, loaded, force)
            loaded = {}
    if loaded:
        yield from _send(client, person, loaded, force)


def _create(client: Client, subject: str) -> Iterator[Verdict]:
    try:
        client.create_subject(subject)
    except ServiceError as failure:
        if (error := about_the_photo(failure)).code != "subject_exists":
            yield Verdict("", subject, "rejected", error.code, error.detail)


def _send(
    client: Client, person: Person, loaded: dict[File, bytes], force: bool
) -> Iterator[Verdict]:
    def rejected(photo: File, code: str, detail: str) -> Verdict:
        return Verdict(photo.name, person.subject, "rejected", code, detail)

    photos, images = list(loaded), list(loaded.values())
    details: dict[str, Any] = person.details
    try:
        noses = [person.photos[photo] for photo in photos]
        enrolment = client.enrol(person.subject, images, noses, force=force, **details)
        accepted, rejections = enrolment.accepted, enrolment.rejected
    except ServiceError as failure:
        error = about_the_photo(failure)
        if "rejected" not in error.facts:
            yield from (rejected(photo, error.code, error.detail) for photo in photos)
            return
        accepted, rejections = [], error.facts["rejected"]

    for one in rejections:
        photo = photos[one.index]
        yield rejected(photo, one.code, one.detail.replace(f"images[{one.index}]", photo.path.name))
    for each in accepted:
        other = each.also_enrolled_as
        yield Verdict(
            photos[each.index].name,
            person.subject,
            "already_enrolled" if each.duplicate else "enrolled",
            other and "also_enrolled_as",
            other and f"This face also matches {other}.",
        )


def _report(
    subjects: int, verdicts: list[Verdict], outcomes: tuple[str, ...], as_json: bool, **more: object
) -> Exit:
    verdicts = sorted(verdicts, key=lambda verdict: (verdict.file.split("/"), verdict.line or 0))
    tally = Counter[str](verdict.outcome for verdict in verdicts)
    if as_json:
        counts = {outcome: tally[outcome] for outcome in outcomes}
        print_json({"subjects": subjects, **counts, "photos": verdicts, **more})
    else:
        if notable := [one for one in verdicts if one.code]:
            rows = (
                (_place(one), one.subject, one.outcome, one.code, one.detail) for one in notable
            )
            print_table(["File", "Subject", "Outcome", "Code", "Detail"], rows)
            click.echo()
        totals = ", ".join(f"{tally[name]} {name.replace('_', ' ')}" for name in outcomes)
        click.echo(f"Subjects: {subjects}. Photos: {totals}.")
    return Exit.NEGATIVE if tally["rejected"] else Exit.OK


def _place(verdict: Verdict) -> str:
    return f"{verdict.file}, line {verdict.line}" if verdict.line else verdict.file
