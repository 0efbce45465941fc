"""A CSV file or a workbook as rows of Mien's columns, whatever its own headings are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from mien_models import tables
from mien_models.errors import DataError
from mien_models.tables import BadRow, Row, Table, column_name
from mien_service.errors import Invalid
from mien_service.importing.columns import Sources, header_with, sources_among
from mien_service.importing.files import PHOTO_SUFFIX, WORKBOOK_SUFFIX, File
from mien_service.importing.workbooks import read_workbook
from mien_service.schemas.imports import Column, ImportOptions

MAX_ROWS = 200_000
MAX_BYTES = 2**25
_NULL = ("NULL", "\\N")
"""How databases export a blank."""


@dataclass(frozen=True)
class Contents:
    columns: dict[Column, list[str]]
    """The headings that were read for each."""
    ignored: list[str]
    rows: list[Row]
    """Their cells are by Mien's names for the columns."""
    bad_rows: list[BadRow]


class Spreadsheet:
    def __init__(self, file: File, options: ImportOptions) -> None:
        self.file, self.options = file, options
        self._is_workbook = bool(WORKBOOK_SUFFIX.fullmatch(file.path.suffix))

    def names_photos(self) -> bool:
        """Whether any cell holds a photo's file name, or is the heading `image`."""
        if self._is_workbook:
            text = "\n".join("\t".join(row) for sheet in self._sheets for row in sheet)
        else:
            text = self._ascii.decode()
        return bool(PHOTO_SUFFIX.search(text)) or "image" in text.lower()

    def gives_details(self) -> bool:
        """Whether it has a column of subjects and another of Mien's."""
        try:
            with _refusals():
                headings = self._table("ascii", self._ascii).headings
        except Invalid as refusal:
            if refusal.code == "missing_columns":
                return False
            raise
        return len(sources_among(set(map(column_name, headings)), {})) > 1

    def read(self) -> Contents:
        with _refusals():
            table = self._table(self.options.encoding, self._data)
            headings = {column_name(heading): heading for heading in table.headings if heading}
            sources = sources_among(headings, self.options.columns)
            rows, bad_rows = _rows(table, sources)
        if len(rows) + len(bad_rows) > MAX_ROWS:
            raise Invalid("too_large", f"{self.file.name} is over the limit of {MAX_ROWS:,} rows.")
        read = {name for names in sources.values() for name in names}
        ignored = [heading[:200] for name, heading in headings.items() if name not in read]
        return Contents(_headings_of(sources, headings), ignored, rows, bad_rows)

    def _table(self, encoding: str, data: bytes) -> Table:
        file, header = Path(self.file.name), header_with(self.options.columns)
        if self._is_workbook:
            return tables.sheet_table(file, self._sheets, header)
        return tables.csv_table(file, data, header, encoding)

    @property
    def _ascii(self) -> bytes:
        """Enough to tell what the file is for. A wrong encoding is for `read` to report."""
        return self._data.translate(None, delete=bytes([0, *range(128, 256)]))

    @cached_property
    def _sheets(self) -> list[list[list[str]]]:
        return read_workbook(self.file.name, self._data) if self._data else []

    @cached_property
    def _data(self) -> bytes:
        try:
            data = self.file.read()
        except OSError as error:
            raise Invalid("bad_import", f"{self.file.name}: {error.strerror}.") from None
        if len(data) > MAX_BYTES:
            detail = f"{self.file.name} is over the limit of {MAX_BYTES >> 20} MiB."
            raise Invalid("too_large", detail)
        return data


def _headings_of(sources: Sources, headings: dict[str, str]) -> dict[Column, list[str]]:
    return {column: [headings[name] for name in names] for column, names in sources.items()}


def _rows(table: Table, sources: Sources) -> tuple[list[Row], list[BadRow]]:
    """One row more than the limit at most. Nothing can be read after a misplaced quote."""
    rows, bad_rows = [], []
    try:
        for row in islice(table.rows, MAX_ROWS + 1):
            try:
                cells = {str(column): _cell(row, column, sources[column]) for column in sources}
                rows.append(Row(row.file, row.line, cells))
            except BadRow as error:
                bad_rows.append(error.with_traceback(None))
    except BadRow as error:
        bad_rows.append(error)
    return rows, bad_rows


def _cell(row: Row, column: Column, names: list[str]) -> str:
    parts = (row[name] for name in names)
    joint = "," if column == "groups" else " "
    return joint.join(part for part in parts if part and part not in _NULL)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except tables.MissingColumns as error:
        if not error.headings:
            raise Invalid("bad_import", str(error)) from None
        headings = {column_name(heading): heading for heading in error.headings}
        columns = _headings_of(sources_among(headings, {}), headings)
        facts = {"headings": error.headings, "columns": columns}
        raise Invalid("missing_columns", str(error), **facts) from None
    except tables.WrongEncoding as error:
        raise Invalid("bad_encoding", str(error)) from None
    except tables.TooLarge as error:
        raise Invalid("too_large", str(error)) from None
    except DataError as error:
        raise Invalid("bad_import", str(error)) from None
