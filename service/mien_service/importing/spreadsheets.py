"""People from the rows of a CSV file or a workbook, under its own headings."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath, PureWindowsPath

from pydantic import ValidationError

from mien_models.errors import DataError
from mien_models.tables import MissingColumns, Row, WrongEncoding, column_name, csv_rows, sheet_rows
from mien_service.errors import Invalid
from mien_service.importing.dates import AmbiguousDate, read_date
from mien_service.importing.files import PHOTO_SUFFIX, WORKBOOK_SUFFIX, File
from mien_service.importing.plan import Person, Plan
from mien_service.importing.workbooks import read_workbook
from mien_service.schemas.imports import COLUMNS, DateOrder, ImportOptions
from mien_service.schemas.subjects import NewSubject

MAX_ROWS = 200_000
MAX_BYTES = 2**25
MAX_DEPTH = 8
"""Of the end of a path that is compared."""
DATES = ("expires_at", "valid_from", "valid_until")


class PhotoIndex:
    """Finds the file that a cell means, whatever its case, and with or without its extension."""

    def __init__(self, photos: Iterable[File]) -> None:
        self._by_ending: dict[tuple[str, ...], list[File]] = defaultdict(list)
        self._by_path: dict[tuple[str, ...], list[File]] = defaultdict(list)
        self._exact = {photo.path: photo for photo in photos}
        for photo in self._exact.values():
            *folders, name = _folded(str(photo.path))
            for last in {name, PurePosixPath(name).stem}:
                self._by_path[*folders, last].append(photo)
                for start in range(len(folders) + 1)[-MAX_DEPTH:]:
                    self._by_ending[*folders[start:], last].append(photo)

    def find(self, cell: str, beside: PurePosixPath) -> list[File]:
        if exact := self._exact.get(beside / cell):
            return [exact]
        parts = _folded(cell)
        if found := self._by_path.get((*_folded(str(beside)), *parts)):
            return found
        if not PureWindowsPath(cell).anchor:
            return self._by_ending.get(parts, [])
        # A path on the computer that made the spreadsheet ends with the path here.
        endings = (self._by_path.get(parts[start:]) for start in range(-MAX_DEPTH, 0))
        return next(filter(None, endings), [])


def add_rows(
    spreadsheet: File, find: Callable[[str], list[File]], options: ImportOptions, plan: Plan
) -> None:
    """`find` gives the files that a cell may mean. A row that cannot be read stops everything."""
    people: dict[str, Person] = {}
    try:
        for row in _rows(spreadsheet, options):
            if row["role"].lower() in ("probe", "stranger"):  # An evaluation's test photos.
                continue
            if not row["subject"]:
                plan.reject(spreadsheet.name, None, "no_subject", "It names nobody.", row.line)
                continue
            details = _details(row, options.dates)
            checked = _checked(row, details)
            person = people.setdefault(checked.subject, Person(checked.subject))
            _add_details(person, details, row)
            photos = find(row["image"].replace("\\", "/")) if row["image"] else []
            if cause := _rejection(row, checked, photos):
                plan.reject(spreadsheet.name, person.subject, *cause, row.line)
            else:
                person.photos[photos[0]] = row.point("nose_x", "nose_y")
    except MissingColumns as error:
        raise Invalid("missing_columns", str(error), headings=error.headings) from None
    except DataError as error:
        code = "bad_encoding" if isinstance(error, WrongEncoding) else "bad_import"
        raise Invalid(code, str(error)) from None
    if not people:
        raise Invalid("bad_import", f"{spreadsheet.name} lists nobody to enrol.")
    for person in people.values():
        if person.photos:
            plan.person(person.subject).photos.update(person.photos)
            plan.person(person.subject).details.update(person.details)


def names_photos(spreadsheet: File) -> bool:
    """Whether any cell holds a photo's file name, or is the heading `image`."""
    data = _contents(spreadsheet)
    if WORKBOOK_SUFFIX.fullmatch(spreadsheet.path.suffix):
        text = str(read_workbook(spreadsheet.name, data))
    else:
        text = data.replace(b"\0", b"").decode("latin-1")
    return bool(PHOTO_SUFFIX.search(text)) or "image" in text.lower()


def _contents(spreadsheet: File) -> bytes:
    try:
        data = spreadsheet.read()
    except OSError as error:
        raise Invalid("bad_import", f"{spreadsheet.name}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        detail = f"{spreadsheet.name} is over the limit of {MAX_BYTES >> 20} MiB."
        raise Invalid("too_large", detail)
    return data


def _rows(spreadsheet: File, options: ImportOptions) -> Iterator[Row]:
    """With Mien's names for the columns."""
    file, data = Path(spreadsheet.name), _contents(spreadsheet)
    needed = {"subject": ["subject"], "image": ["image"]} | options.columns
    headings = [heading for each in needed.values() for heading in each]
    if WORKBOOK_SUFFIX.fullmatch(spreadsheet.path.suffix):
        rows = sheet_rows(file, read_workbook(spreadsheet.name, data), headings)
    else:
        rows = csv_rows(file, data, headings, options.encoding)
    sources = {column: list(map(column_name, needed.get(column, [column]))) for column in COLUMNS}
    for count, row in enumerate(rows):
        if count == MAX_ROWS:
            raise Invalid("too_large", f"{file} is over the limit of {MAX_ROWS:,} rows.")
        cells: dict[str, str] = {
            column: " ".join(row[name] for name in names if row[name])
            for column, names in sources.items()
        }
        yield replace(row, cells=cells, repeated=frozenset())


def _details(row: Row, order: DateOrder | None) -> dict[str, str]:
    details = {column: row[column] for column in ("label", "consent") if row[column]}
    for column in filter(row.__getitem__, DATES):
        cell = f"`{column}` is {row[column][:100]!r}"
        try:
            details[column] = read_date(row[column], order).isoformat()
        except AmbiguousDate as days:
            cause = f"{cell}, which may be {days}; write it as YYYY-MM-DD, or say which comes first"
            raise Invalid("ambiguous_date", str(row.error(cause))) from None
        except ValueError:
            raise row.error(f"{cell}, which is not a whole date; write it as YYYY-MM-DD") from None
    return details


def _checked(row: Row, details: dict[str, str]) -> NewSubject:
    if row["subject"] in ("#N/A", "#REF!", "#VALUE!", "#NAME?"):
        raise row.error(f"`subject` is {row['subject']}, a formula's error")
    try:
        return NewSubject.model_validate({"subject": row["subject"], **details})
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"`{column}`: " for column in fault["loc"])
        raise row.error(place + fault["msg"].removeprefix("Value error, ")) from None


def _add_details(person: Person, details: dict[str, str], row: Row) -> None:
    for column, value in details.items():
        if person.details.setdefault(column, value) != value:
            raise row.error(f"`{column}` differs from an earlier line for {person.subject!r}")


def _rejection(row: Row, person: NewSubject, photos: list[File]) -> tuple[str, str] | None:
    """Why this row alone is left out, as a code and a sentence."""
    if person.expires_at and person.expires_at <= datetime.now(UTC):
        return "expired", "Its `expires_at` has passed, so the person would be erased at once."
    if not row["image"]:
        return "no_photo", "It names no photo."
    if not photos:
        return "unreadable", f"There is no photo {row['image'][:200]}."
    if len(photos) > 1:
        return "unreadable", f"{row['image'][:200]} may be {photos[0].path} or {photos[1].path}."
    return None


def _folded(path: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", path[:1000]).casefold()).parts
