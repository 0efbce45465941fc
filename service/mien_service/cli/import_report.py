"""What an import would do or has done, for each person and for each photo."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import click

from mien_service.cli.output import print_json, print_table, printable
from mien_service.cli.remote import Exit
from mien_service.importing.roster import Roster
from mien_service.schemas.plans import Change, MissingPerson, Plan, PlannedPerson

PhotoOutcome: TypeAlias = Literal["enrolled", "already_enrolled", "planned", "held", "rejected"]

NAMED_MISSING = 20
"""So many are named after a run that left them as they were."""


@dataclass(frozen=True)
class ReportLine:
    file: str
    subject: str | None
    outcome: PhotoOutcome
    code: str | None = None
    """Why it was rejected, or a warning about an enrolled photo."""
    detail: str | None = None
    line: int | None = None
    """In the spreadsheet that `file` is."""


@dataclass(frozen=True)
class Report:
    roster: Roster
    as_json: bool
    sync: bool
    names_missing: bool

    def of_roster(self) -> Exit:
        people = self.roster.people.values()
        if not self.as_json:
            columns = list(dict.fromkeys(column for one in people for column in one.details))
            rows = (
                [one.subject, len(one.photos), *map(one.details.get, columns)] for one in people
            )
            print_table(["Subject", "Photos", *columns], rows)
            click.echo("\nThis is a dry run. With --plan, the service says what would change.\n")
        verdicts = [
            ReportLine(photo.name, one.subject, "planned") for one in people for photo in one.photos
        ]
        return self._finish(len(people), verdicts, "planned", details=self._details)

    def of_plan(self, plan: Plan, verdicts: list[ReportLine]) -> Exit:
        verdicts = list(self._with_unsent(plan, verdicts))
        people = _as_it_turned_out(plan.people, plan, verdicts)
        if not self.as_json:
            rows = [
                (one.status.capitalize(), one.subject, _changes(one))
                for one in people
                if one.status in ("new", "changed")
            ]
            fate = "Would be disabled." if self.sync else "Stays enabled without --sync."
            rows += [("Missing", _name(one), fate) for one in plan.missing if self.names_missing]
            _print_rows(["Plan", "Subject", "Detail"], rows)
            if self.sync and plan.many_missing:
                click.echo("So many are missing that --sync would stop and ask.")
            click.echo("This is a plan, and nothing was changed.\n")
        return self._with_people(plan, people, verdicts, "planned", details=self._details)

    def of_run(self, plan: Plan, last: Plan, verdicts: list[ReportLine]) -> Exit:
        """`last` was made after the photos were sent."""
        verdicts = list(self._with_unsent(plan, verdicts))
        missing = plan.missing if self.sync else last.missing
        if missing and self.names_missing and not self.as_json:
            names = [_name(one) for one in missing[: None if self.sync else NAMED_MISSING]]
            more = f" and {len(missing) - len(names):,} more" if missing[len(names) :] else ""
            fate = "Now disabled" if self.sync else "Still enabled, without --sync"
            click.echo(printable(f"Not on the list. {fate}: {', '.join(names)}{more}.") + "\n")
        people = _as_it_turned_out(plan.people, last, verdicts)
        plan = plan.model_copy(update={"missing": missing})
        return self._with_people(plan, people, verdicts, "enrolled")

    @property
    def _details(self) -> dict[str, dict[str, str]]:
        return {one.subject: one.details for one in self.roster.people.values()}

    def _with_unsent(self, plan: Plan, verdicts: list[ReportLine]) -> Iterator[ReportLine]:
        yield from verdicts
        sent = {(verdict.subject, verdict.file) for verdict in verdicts}
        for person, planned in zip(self.roster.people.values(), plan.people, strict=True):
            outcomes: dict[int, PhotoOutcome] = dict.fromkeys(planned.new_photos, "planned")
            outcomes |= dict.fromkeys(planned.stored_photos, "already_enrolled")
            for index, photo in enumerate(person.photos):
                if (person.subject, photo.name) not in sent:
                    yield ReportLine(photo.name, person.subject, outcomes.get(index, "held"))

    def _with_people(
        self,
        plan: Plan,
        people: list[PlannedPerson],
        verdicts: list[ReportLine],
        new: PhotoOutcome,
        **more: object,
    ) -> Exit:
        tally = Counter[str](one.status for one in people)
        held = [one for one in people if one.held]
        counts = {status: tally[status] for status in ("new", "changed", "unchanged")}
        counts |= {"held": len(held), "missing": len(plan.missing) * self.names_missing}
        if not self.as_json:
            _print_rows(["Held back", "Line", "Code", "Why", "Choice"], self._holds(held))
        totals = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        code = self._finish(
            sum(bool(one.subject_id) or one.status == "new" for one in people),
            verdicts,
            new,
            f"People: {totals.replace('held', 'held back')}.",
            counts=counts,
            people=[one for one in people if one.status != "unchanged"],
            missing=plan.missing if self.names_missing else [],
            **more,
        )
        return Exit.NEGATIVE if held else code

    def _holds(self, people: list[PlannedPerson]) -> list[tuple[object, ...]]:
        lines = {one.subject: one.line for one in self.roster.people.values()}
        return [
            (
                one.subject,
                lines.get(one.subject),
                hold.code,
                hold.detail,
                " or ".join(f"--allow {each}={shlex.quote(one.subject)}" for each in hold.choices),
            )
            for one in people
            for hold in one.held
        ]

    def _finish(
        self,
        subjects: int,
        verdicts: list[ReportLine],
        new: PhotoOutcome,
        head: str = "",
        **more: object,
    ) -> Exit:
        verdicts = [
            *verdicts,
            *(ReportLine(outcome="rejected", **dict(e)) for e in self.roster.rejected),
        ]
        verdicts.sort(key=lambda verdict: (verdict.file.split("/"), verdict.line or 0))
        outcomes = (new, "already_enrolled", "rejected")
        tally = Counter[str](verdict.outcome for verdict in verdicts)
        if self.as_json:
            counts = {outcome: tally[outcome] for outcome in outcomes}
            ignored = {"ignored_columns": self.roster.ignored_columns}
            print_json({"subjects": subjects, **counts, "photos": verdicts, **ignored, **more})
        else:
            notable = (one for one in verdicts if one.code)
            rows = [
                (_place(one), one.subject, one.outcome, one.code, one.detail) for one in notable
            ]
            _print_rows(["File", "Subject", "Outcome", "Code", "Detail"], rows)
            totals = ", ".join(f"{tally[name]} {name.replace('_', ' ')}" for name in outcomes)
            click.echo(f"{head or f'Subjects: {subjects}.'} Photos: {totals}.")
        return Exit.NEGATIVE if tally["rejected"] else Exit.OK


def _as_it_turned_out(
    people: list[PlannedPerson], last: Plan, verdicts: list[ReportLine]
) -> list[PlannedPerson]:
    """With the holds of the last plan. A photo that was refused changed nothing."""
    added = {one.subject for one in verdicts if one.outcome in ("enrolled", "planned")}
    outcome = []
    for one, later in zip(people, last.people, strict=True):
        update: dict[str, object] = {"held": later.held, "subject_id": later.subject_id}
        if one.new_photos and one.subject not in added:
            update["new_photos"] = []
            if one.status == "new" or not one.changes:
                is_unchanged = one.subject_id and not later.held
                update |= {"status": "unchanged" if is_unchanged else "held", "changes": []}
        outcome.append(one.model_copy(update=update))
    return outcome


def _changes(person: PlannedPerson) -> str:
    def described(change: Change) -> str:
        before = "" if person.status == "new" else f"{_value(change.before)} -> "
        return f"{change.field}: {before}{_value(change.after)}"

    photos = [f"photos: +{len(person.new_photos)}"] if person.new_photos else []
    return "; ".join([*map(described, person.changes), *photos])


def _value(value: object) -> object:
    return "none" if value is None else value


def _name(person: MissingPerson) -> str:
    return f"{person.subject} ({person.label})" if person.label else person.subject


def _place(verdict: ReportLine) -> str:
    return f"{verdict.file}, line {verdict.line}" if verdict.line else verdict.file


def _print_rows(columns: list[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        print_table(columns, rows)
        click.echo()
