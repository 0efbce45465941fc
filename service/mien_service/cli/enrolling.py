"""Taking a roster to the service: the plan, the changes, and then the photos."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import click

from mien_models.errors import DataError
from mien_service.cli.import_report import PhotoOutcome, Report, ReportLine
from mien_service.cli.output import progress_bar
from mien_service.cli.remote import Exit, about_the_photo
from mien_service.client import Client, ServiceError
from mien_service.client.batches import BATCH_BYTES
from mien_service.errors import MienError
from mien_service.importing.files import File, as_utf8
from mien_service.importing.roster import Person, Roster
from mien_service.schemas.plans import CHOICES, Choice, Plan, PlannedPerson

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Enroller:
    client: Client
    roster: Roster
    jobs: int
    force: bool
    dry_run: bool
    check_faces: bool
    only_plan: bool
    sync: bool
    allow: Sequence[str]
    as_json: bool
    is_whole_list: bool = True
    """Whether those who are not on it are worth a word."""
    _choices: list[Choice] = field(default_factory=list)
    _digests: dict[File, str] = field(default_factory=dict)
    _known_as: dict[tuple[str, File], str] = field(default_factory=dict)
    """For a subject's photo, the other name under which the service has that face."""

    def run(self) -> Exit:
        self._note_choices()
        report = Report(self.roster, self.as_json, self.sync, self.is_whole_list)
        if self.dry_run and not (self.check_faces or self.only_plan):
            return report.of_roster()
        try:
            self._read_digests()
            if self.check_faces or self.only_plan:
                return report.of_plan(*self._plan())
            plan = self._look_first() if self.sync or self._may_take_aliases() else None
            if plan is None or plan.missing or not plan.up_to_date:
                plan = self._compare(sync=self.sync)
            last = plan
            verdicts = self._send_all(plan.people, dry_run=False)
            if any(one.status == "new" or one.new_photos for one in plan.people):
                # This notes what the list gave the newcomers, and holds back the known faces.
                last = self._compare()
            return report.of_run(plan, last, verdicts)
        except (KeyboardInterrupt, MienError):
            click.echo("Stopped. Run the same command again to resume.", err=True)
            raise

    def _note_choices(self) -> None:
        for choice, is_for_one, subject in (each.partition("=") for each in self.allow):
            if choice not in CHOICES or (is_for_one and choice == "many-missing"):
                detail = f"Give CHOICE or CHOICE=SUBJECT, with one of {', '.join(CHOICES)}."
                raise click.BadParameter(detail, param_hint="--allow")
            if not is_for_one:
                self._choices.append(choice)
            elif person := self.roster.people.get(as_utf8(subject)):
                person.allow.append(choice)
            else:
                raise click.BadParameter(f"The list has no {subject!r}.", param_hint="--allow")

    def _may_take_aliases(self) -> bool:
        return any(each.startswith(("same", "rename")) for each in self.allow)

    def _read_digests(self) -> None:
        def read(person: Person) -> None:
            for photo in list(person.photos):
                try:
                    self._digests[photo] = photo.sha256()
                except OSError as failure:
                    error = about_the_photo(failure)
                    self.roster.reject(photo.name, person.subject, error.code, error.detail)
                    del person.photos[photo]

        self._each(read, [one for one in self.roster.people.values() if one.photos], "Reading")

    def _look_first(self) -> Plan:
        """A newcomer may be a missing person under a new name, which only their face tells."""
        plan = self._compare(dry_run=True)
        self._send_all((one for one in plan.people if plan.missing and one.status == "new"), True)
        if self._known_as:
            plan = self._compare(dry_run=True)
        if self.sync and plan.many_missing and "many-missing" not in self._choices:
            share = f"{len(plan.missing):,} of the {plan.enabled:,} enabled subjects"
            warning = f"The list lacks {share}, as a cut-off file would."
            if not (sys.stdin.isatty() and click.confirm(f"{warning} Disable them?", err=True)):
                advice = "--plan names them, and --allow many-missing disables them."
                raise DataError(f"{warning} Nothing was changed. {advice}")
            self._choices.append("many-missing")
        return plan

    def _plan(self) -> tuple[Plan, list[ReportLine]]:
        """New photos are read too, unless there is nobody whose face they could be."""
        plan = self._compare(dry_run=True)
        verdicts = self._send_all(plan.people if self.check_faces or plan.enabled else [], True)
        return self._compare(dry_run=True) if self._known_as else plan, verdicts

    def _compare(self, *, sync: bool = False, dry_run: bool = False) -> Plan:
        people = map(self._listed, self.roster.people.values())
        return self.client.import_people(people, allow=self._choices, sync=sync, dry_run=dry_run)

    def _listed(self, person: Person) -> dict[str, object]:
        photos = [
            {
                "sha256": self._digests[photo],
                "nose": nose,
                "also_enrolled_as": self._known_as.get((person.subject, photo)),
            }
            for photo, nose in person.photos.items()
        ]
        own = {"subject": person.subject, "details": person.details, "allow": person.allow}
        return {**own, "photos": photos}

    def _send_all(self, planned: Iterable[PlannedPerson], dry_run: bool) -> list[ReportLine]:
        waiting = [one for one in planned if one.new_photos]
        sent = self._each(lambda one: list(self._enrol(one, dry_run)), waiting, "Photos")
        return [verdict for verdicts in sent for verdict in verdicts]

    def _each(self, task: Callable[[Item], Result], items: list[Item], title: str) -> list[Result]:
        if not items:
            return []
        with progress_bar(transient=True) as bar, ThreadPoolExecutor(self.jobs) as pool:
            # On an error, `map` cancels whoever has not been started.
            return list(bar.track(pool.map(task, items), len(items), description=title))

    def _enrol(self, planned: PlannedPerson, dry_run: bool) -> Iterator[ReportLine]:
        person = self.roster.people[planned.subject]
        photos = list(person.photos)
        loaded: dict[File, bytes] = {}
        for photo in (photos[index] for index in planned.new_photos):
            try:
                loaded[photo] = photo.read()
            except OSError as failure:
                error = about_the_photo(failure)
                yield ReportLine(photo.name, person.subject, "rejected", error.code, error.detail)
            if sum(map(len, loaded.values())) >= BATCH_BYTES:
                yield from self._send(person, planned, loaded, dry_run)
                loaded = {}
        if loaded:
            yield from self._send(person, planned, loaded, dry_run)

    def _send(
        self, person: Person, planned: PlannedPerson, loaded: dict[File, bytes], dry_run: bool
    ) -> Iterator[ReportLine]:
        def rejected(photo: File, code: str, detail: str) -> ReportLine:
            return ReportLine(photo.name, person.subject, "rejected", code, detail)

        photos, images = list(loaded), list(loaded.values())
        noses = [person.photos[photo] for photo in photos]
        fields: dict[str, Any] = {"force": self.force, "unique": planned.unique, "dry_run": dry_run}
        fields |= {"subject_id": planned.subject_id} if planned.subject_id else person.details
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
            if one.also_enrolled_as:
                self._known_as[person.subject, photo] = one.also_enrolled_as
                yield ReportLine(photo.name, person.subject, "held")
            else:
                detail = one.detail.replace(f"images[{one.index}]", photo.path.name)
                yield rejected(photo, one.code, detail)
        new: PhotoOutcome = "planned" if dry_run else "enrolled"
        for each in accepted:
            other = each.also_enrolled_as
            yield ReportLine(
                photos[each.index].name,
                person.subject,
                "already_enrolled" if each.duplicate else new,
                other and "also_enrolled_as",
                other and f"This face also matches {other}.",
            )
