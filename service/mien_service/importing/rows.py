"""People from the rows of a spreadsheet. All its bad cells are reported together."""

import re

from pydantic import ValidationError

from mien_models.tables import BadRow, Row
from mien_service.errors import Invalid, cause_of
from mien_service.importing.dates import AmbiguousDate, Side, orders_of, read_date
from mien_service.importing.files import File
from mien_service.importing.photo_index import Photos
from mien_service.importing.roster import Person, Roster
from mien_service.importing.spreadsheets import Spreadsheet
from mien_service.schemas.imports import BadCell, Column, DateOrder
from mien_service.schemas.subjects import NewSubject

MAX_BAD_CELLS = 10_000
DATES: dict[Column, Side] = {"valid_from": "start", "valid_until": "end", "expires_at": "end"}

_FORMULA_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d\d", re.I)


def add_rows(spreadsheet: Spreadsheet, photos: Photos, roster: Roster) -> None:
    name, contents = spreadsheet.file.name, spreadsheet.read()
    roster.columns |= {str(column): headings for column, headings in contents.columns.items()}
    roster.ignored_columns += contents.ignored
    # The other roles are an evaluation's test photos.
    rows = [row for row in contents.rows if row["role"].lower() not in ("probe", "stranger")]
    reader = _Reader(name, _date_orders(rows, spreadsheet.options.dates), photos, roster)
    reader.bad += [BadCell(line=bad.line, detail=bad.cause) for bad in contents.bad_rows]
    for row in rows:
        if len(reader.bad) < MAX_BAD_CELLS:
            reader.add(row)
    if reader.bad:
        raise _refusal(name, reader.bad[:MAX_BAD_CELLS], reader.has_ambiguous_date)
    if not any(row["subject"] for row in rows):
        raise Invalid("bad_import", f"{name} lists nobody to enrol.")


class _Reader:
    def __init__(
        self,
        file: str,
        orders: dict[Column, frozenset[DateOrder]],
        photos: Photos,
        roster: Roster,
    ) -> None:
        self._file, self._orders, self._photos, self._roster = file, orders, photos, roster
        self.bad: list[BadCell] = []
        self.has_ambiguous_date = False

    def add(self, row: Row) -> None:
        if not row["subject"]:
            self._roster.reject(self._file, None, "no_subject", "It names nobody.", row.line)
            return
        details = self._details(row)
        person = self._roster.person(self._subject(row, details), row.line)
        for column, value in details.items():
            if value and person.details.get(column, "") not in ("", value):
                self._note(row, column, f"differs from line {person.line} for {person.subject!r}")
            person.details[column] = person.details.get(column) or value
        try:
            nose = row.point("nose_x", "nose_y")
        except BadRow as error:
            self.bad.append(BadCell(line=row.line, detail=error.cause))
        else:
            person.photos |= dict.fromkeys(self._photos_in(row, person), nose)

    def _details(self, row: Row) -> dict[str, str]:
        details = {column: row[column] for column in ("label", "consent") if row[column]}
        if "groups" in row.cells:
            groups = (" ".join(group.split()) for group in re.split(r"[,;|\n]", row["groups"]))
            details["groups"] = ", ".join(filter(None, groups))
        for column in filter(row.__getitem__, DATES):
            cell = f"is {row[column][:100]!r}, which"
            try:
                moment = read_date(row[column], DATES[column], self._orders[column])
            except AmbiguousDate as days:
                self.has_ambiguous_date = True
                self._note(row, column, f"{cell} may be {days}; write it as YYYY-MM-DD")
            except ValueError:
                self._note(row, column, f"{cell} is not a date; write it as YYYY-MM-DD")
            else:
                details |= {} if moment is None else {column: moment}
        return details

    def _subject(self, row: Row, details: dict[str, str]) -> str:
        """Checks the row as the service will, and returns its name as that stores it."""
        texts = {"subject": row["subject"], **details}
        for column, text in texts.items():
            if _FORMULA_ERROR.fullmatch(text):
                self._note(row, column, f"is {text}, a formula's error")
        if _ROUNDED_NUMBER.fullmatch(row["subject"]):
            cause = f"is {row['subject']}, a long number that has lost digits; store it as text"
            self._note(row, "subject", cause)
        try:
            return NewSubject.model_validate(texts).subject
        except ValidationError as error:
            for fault in error.errors():
                self._note(row, str(fault["loc"][0]), f"cannot be used: {cause_of(fault)}")
            return row["subject"]

    def _photos_in(self, row: Row, person: Person) -> list[File]:
        if "image" not in row.cells:
            return self._photos.of(person.subject)
        found = self._photos.at(row["image"].replace("\\", "/")) if row["image"] else []
        if len(found) == 1 or not row["image"]:
            return found
        cell = row["image"][:200]
        cause = f"There is no photo {cell}."
        if found:
            cause = f"{cell} may be {found[0].path} or {found[1].path}."
        self._roster.reject(self._file, person.subject, "unreadable", cause, row.line)
        return []

    def _note(self, row: Row, column: str, cause: str) -> None:
        heading = " and ".join(self._roster.columns[column])
        self.bad.append(BadCell(line=row.line, column=heading, detail=f"`{heading}` {cause}"))


def _date_orders(rows: list[Row], given: DateOrder | None) -> dict[Column, frozenset[DateOrder]]:
    """A column's own dates settle their order, and else those of the other columns do."""
    if given:
        return dict.fromkeys(DATES, frozenset([given]))
    own = {column: orders_of(row[column] for row in rows) for column in DATES}
    shared = frozenset.intersection(*own.values())
    return {column: shared or orders for column, orders in own.items()}


def _refusal(file: str, cells: list[BadCell], has_ambiguous_date: bool) -> Invalid:
    first, *others = cells = sorted(cells, key=lambda cell: cell.line)
    more = f" There are {len(cells):,} such faults." if others else ""
    return Invalid(
        "ambiguous_date" if has_ambiguous_date else "bad_import",
        f"{file}, line {first.line}: {first.detail}.{more}",
        file=file,
        cells=[cell.model_dump() for cell in cells],
    )
