"""Tables with a header line, as spreadsheets and people save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mien_models.errors import DataError

DELIMITERS = ",;\t|"
HEADER_LINES = 50
"""How far down a header is looked for."""


class MissingColumns(DataError):
    """`headings` is the line that looks most like a header."""

    def __init__(self, message: str, headings: list[str]) -> None:
        super().__init__(message)
        self.headings = headings


class WrongEncoding(DataError):
    """The file is not text in the encoding that was asked for."""


@dataclass(frozen=True)
class Row:
    file: Path
    line: int
    cells: dict[str, str]
    """By column name, in lower case with `_` between words. Outer spaces are gone."""
    repeated: frozenset[str] = frozenset()
    """The names that several columns share."""

    def __getitem__(self, column: str) -> str:
        """The cell, or "" if it is blank or the table has no such column."""
        if column in self.repeated:
            raise DataError(f"{self.file} has two columns called `{column}`.")
        return self.cells.get(column, "")

    def text(self, column: str) -> str:
        """A cell that must be filled in."""
        if not self[column]:
            raise self.error(f"`{column}` is blank")
        return self[column]

    def number(self, column: str) -> float | None:
        """None if the cell is blank. A decimal comma is a decimal point."""
        if not (cell := self[column]):
            return None
        if re.fullmatch(r"[1-9]\d?,\d{3}", cell):
            raise self.error(f"`{column}` is {cell!r}, which may be thousands; drop the comma")
        try:
            value = float(cell.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"`{column}` is {cell!r}, which is not a number")
        return value

    def point(self, x_column: str, y_column: str) -> tuple[float, float] | None:
        """None if both cells are blank."""
        x, y = self.number(x_column), self.number(y_column)
        if x is None and y is None:
            return None
        if x is None or y is None:
            raise self.error(f"give both `{x_column}` and `{y_column}`, or neither")
        return x, y

    def path(self, column: str) -> Path:
        """A file's path, relative to the table's folder, with either kind of slash."""
        return self.file.parent / self.text(column).replace("\\", "/")

    def error(self, cause: str) -> DataError:
        return DataError(f"{self.file}, line {self.line}: {cause}.")


def read_table(file: Path, columns: Sequence[str], encoding: str = "utf-8-sig") -> list[Row]:
    """The filled rows of a CSV file. Its header is the first line to name all of `columns`."""
    try:
        return list(csv_rows(file, file.read_bytes(), columns, encoding))
    except OSError as error:
        raise DataError(f"{file}: {error.strerror}.") from error


def csv_rows(file: Path, data: bytes, columns: Sequence[str], encoding: str) -> Iterator[Row]:
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise WrongEncoding(f"There is no text encoding called {encoding!r}.") from error
    except UnicodeError as error:
        raise WrongEncoding(
            f"{file} is not {encoding.removesuffix('-sig').upper()} text. Save it as 'CSV UTF-8'."
        ) from error
    tops = [_top_records(text, delimiter) for delimiter in DELIMITERS]
    which, header = _find_header(file, tops, columns)
    return _rows(file, _records(file, text, DELIMITERS[which], header))


def sheet_rows(
    file: Path, sheets: Sequence[list[list[str]]], columns: Sequence[str]
) -> Iterator[Row]:
    """The filled rows of the first sheet that has all of `columns`."""
    which, header = _find_header(file, [sheet[:HEADER_LINES] for sheet in sheets], columns)
    return _rows(file, enumerate(sheets[which][header:], start=header + 1))


def column_name(heading: str) -> str:
    folded = unicodedata.normalize("NFC", heading[:200]).casefold()
    return "_".join(re.findall(r"[^\W_]+", folded)) or folded.strip()


def _top_records(text: str, delimiter: str) -> list[list[str]]:
    """The record that would start on each line. A title above the header need not be valid CSV."""
    top = io.StringIO(text[: csv.field_size_limit()], newline=None).readlines()
    return [
        next(csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True))
        for start in range(min(len(top), HEADER_LINES))
    ]


def _records(file: Path, text: str, delimiter: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line on which it starts."""
    lines = islice(io.StringIO(text, newline=None), skip, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skip + 1
    try:
        for record in reader:
            yield line, record
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise Row(file, line, {}).error(f"a quote is misplaced or not closed ({error})") from error


def _find_header(
    file: Path, tops: Sequence[list[list[str]]], columns: Sequence[str]
) -> tuple[int, int]:
    """Which of `tops` holds the header, and at which index."""
    wanted = set(map(column_name, columns))
    for which, records in enumerate(tops):
        for index, record in enumerate(records):
            if wanted <= set(map(column_name, record)):
                return which, index
    filled = ([cell.strip() for cell in record if cell.strip()] for top in tops for record in top)
    likeliest = max(
        filled,
        key=lambda cells: (len(wanted & set(map(column_name, cells))), len(cells)),
        default=[],
    )
    headings = [heading[:200] for heading in likeliest[:100]]
    found = f"Its headings are {', '.join(map(repr, headings))}." if headings else "It is empty."
    message = f"{file} has no header line with the columns {', '.join(columns)}. {found}"
    raise MissingColumns(message, headings)


def _rows(file: Path, records: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    """The first record is the header."""
    headings = [cell.strip() for cell in next(records)[1]]
    names = list(map(column_name, headings))
    repeated = frozenset(name for name, count in Counter(names).items() if count > 1)
    for line, record in records:
        cells = [cell.strip() for cell in record]
        row = Row(file, line, dict(zip(names, cells, strict=False)), repeated)
        if any(cells[len(names) :]):
            raise row.error("more cells than columns; quote text that holds the delimiter")
        if any(cells) and cells != headings:
            yield row
