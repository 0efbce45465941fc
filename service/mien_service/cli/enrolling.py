"""Carrying out an import's plan, and reporting on each photo."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import click

from mien_service.cli.output import print_json, print_table, progress_bar
from mien_service.cli.remote import Exit, about_the_photo
from mien_service.client import Client, ServiceError
from mien_service.client.batches import BATCH_BYTES
from mien_service.errors import MienError
from mien_service.importing.files import File
from mien_service.importing.plan import Person, Plan

Outcome: TypeAlias = Literal["enrolled", "already_enrolled", "planned", "rejected"]


@dataclass(frozen=True)
class Verdict:
    file: str
    subject: str | None
    outcome: Outcome
    code: str | None = None
    """Why it was rejected, or a warning about an enrolled photo."""
    detail: str | None = None
    line: int | None = None
    """In the spreadsheet that `file` is."""


@dataclass(frozen=True)
class Enroller:
    client: Client
    jobs: int
    force: bool
    dry_run: bool
    check_faces: bool
    """A dry run in which the service reads the photos."""
    as_json: bool

    def run(self, plan: Plan) -> Exit:
        people = list(plan.people.values())
        verdicts = [Verdict(outcome="rejected", **dict(entry)) for entry in plan.rejected]
        if self.dry_run and not self.check_faces:
            verdicts += [
                Verdict(photo.name, person.subject, "planned")
                for person in people
                for photo in person.photos
            ]
        else:
            verdicts += self._enrol_all(people)
        kept = {verdict.subject for verdict in verdicts if verdict.outcome != "rejected"}
        subjects = len(kept) + sum(not person.photos for person in people)
        if not (self.dry_run or self.check_faces):
            return _report(subjects, verdicts, "enrolled", self.as_json)
        if not self.as_json:
            _print_people(people)
            hint = "" if self.check_faces else " With --check-faces, the service reads each photo."
            click.echo(f"\nThis is a dry run, and nothing was stored.{hint}\n")
        details = {person.subject: person.details for person in people}
        return _report(subjects, verdicts, "planned", self.as_json, details=details)

    def _enrol_all(self, people: list[Person]) -> Iterator[Verdict]:
        try:
            with progress_bar() as bar, ThreadPoolExecutor(self.jobs) as pool:
                task = bar.add_task("Photos", total=sum(len(person.photos) for person in people))
                # On an error, `map` cancels whoever has not been started.
                for verdicts in pool.map(lambda person: list(self._enrol(person)), people):
                    bar.advance(task, len(verdicts))
                    yield from verdicts
        except (KeyboardInterrupt, MienError):
            click.echo("Stopped. Run the same command again to resume.", err=True)
            raise

    def _enrol(self, person: Person) -> Iterator[Verdict]:
        if not (person.photos or self.check_faces):
            yield from self._create(person.subject)
        loaded: dict[File, bytes] = {}
        for photo in person.photos:
            try:
                loaded[photo] = photo.read()
            except OSError as failure:
                error = about_the_photo(failure)
                yield Verdict(photo.name, person.subject, "rejected", error.code, error.detail)
            if sum(map(len, loaded.values())) >= BATCH_BYTES:
                yield from self._send(person, loaded)
                loaded = {}
        if loaded:
            yield from self._send(person, loaded)

    def _create(self, subject: str) -> Iterator[Verdict]:
        try:
            self.client.create_subject(subject)
        except ServiceError as failure:
            if (error := about_the_photo(failure)).code != "subject_exists":
                yield Verdict("", subject, "rejected", error.code, error.detail)

    def _send(self, person: Person, loaded: dict[File, bytes]) -> Iterator[Verdict]:
        def rejected(photo: File, code: str, detail: str) -> Verdict:
            return Verdict(photo.name, person.subject, "rejected", code, detail)

        photos, images = list(loaded), list(loaded.values())
        noses = [person.photos[photo] for photo in photos]
        fields: dict[str, Any] = {
            "force": self.force,
            "dry_run": self.check_faces,
            **person.details,
        }
        try:
            enrolment = self.client.enrol(person.subject, images, noses, **fields)
            accepted, rejections = enrolment.accepted, enrolment.rejected
        except ServiceError as failure:
            error = about_the_photo(failure)
            if "rejected" not in error.facts:
                yield from (rejected(photo, error.code, error.detail) for photo in photos)
                return
            accepted, rejections = [], error.facts["rejected"]

        for one in rejections:
            photo = photos[one.index]
            yield rejected(
                photo, one.code, one.detail.replace(f"images[{one.index}]", photo.path.name)
            )
        new: Outcome = "planned" if self.check_faces else "enrolled"
        for each in accepted:
            other = each.also_enrolled_as
            yield Verdict(
                photos[each.index].name,
                person.subject,
                "already_enrolled" if each.duplicate else new,
                other and "also_enrolled_as",
                other and f"This face also matches {other}.",
            )


def _print_people(people: list[Person]) -> None:
    columns = list(dict.fromkeys(column for person in people for column in person.details))
    rows = ([one.subject, len(one.photos), *map(one.details.get, columns)] for one in people)
    print_table(["Subject", "Photos", *columns], rows)


def _report(
    subjects: int, verdicts: list[Verdict], new: Outcome, as_json: bool, **more: object
) -> Exit:
    verdicts = sorted(verdicts, key=lambda verdict: (verdict.file.split("/"), verdict.line or 0))
    outcomes = (new, "already_enrolled", "rejected")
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
