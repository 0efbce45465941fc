"""Tables with a header line, as spreadsheets and people save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mien_models.errors import DataError

DELIMITERS = ",;\t|"
HEADER_LINES = 50
"""How far down a header is looked for."""
MAX_CELLS = 5_000_000
"""In a file, with the blank ones between filled ones."""
MAX_ROW_LENGTH = 100_000
"""Characters in a row of a CSV file."""


class MissingColumns(DataError):
    """`headings` is the line that looks most like a header."""

    def __init__(self, message: str, headings: list[str]) -> None:
        super().__init__(message)
        self.headings = headings


class WrongEncoding(DataError):
    """The file is not text in the encoding that was asked for."""


class TooLarge(DataError):
    """The file is over a limit."""


class BadRow(DataError):
    def __init__(self, file: Path, line: int, cause: str) -> None:
        super().__init__(f"{file}, line {line}: {cause}.")
        self.line, self.cause = line, cause


@dataclass(frozen=True)
class Row:
    file: Path
    line: int
    cells: dict[str, str]
    """By column name, in lower case with `_` between words. Outer spaces are gone."""
    repeated: frozenset[str] = frozenset()
    """The names that several columns share."""
    surplus: bool = False
    """It has filled cells to the right of the last column."""

    def __getitem__(self, column: str) -> str:
        """The cell, or "" if it is blank or the table has no such column."""
        if column in self.repeated:
            raise DataError(f"{self.file} has two columns called `{column}`.")
        if self.surplus:
            raise self.error("more cells than columns; quote text that holds the delimiter")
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

    def error(self, cause: str) -> BadRow:
        return BadRow(self.file, self.line, cause)


@dataclass(frozen=True)
class Header:
    """How to tell a table's header from the lines around it."""

    columns: Sequence[str]
    """Those that a refusal asks for."""
    fit: Callable[[set[str]], int]
    """Rates a line by its column names, with 0 if it is no header. The first of the best wins."""


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: Iterator[Row]
    """The filled ones."""


def read_table(file: Path, columns: Sequence[str], encoding: str = "utf-8-sig") -> list[Row]:
    """The filled rows of a CSV file. Its header is the first line to name all of `columns`."""
    header = Header(columns, set(map(column_name, columns)).issubset)
    try:
        return list(csv_table(file, file.read_bytes(), header, encoding).rows)
    except OSError as error:
        raise DataError(f"{file}: {error.strerror}.") from error


def csv_table(file: Path, data: bytes, header: Header, encoding: str) -> Table:
    try:
        top = data.decode(encoding)[:MAX_ROW_LENGTH]
    except LookupError as error:
        raise WrongEncoding(f"There is no text encoding called {encoding!r}.") from error
    except UnicodeError as error:
        raise WrongEncoding(
            f"{file} is not {encoding.removesuffix('-sig').upper()} text. Save it as 'CSV UTF-8'."
        ) from error
    if max(map(data.count, f"{DELIMITERS}\r\n".encode())) > MAX_CELLS:
        raise TooLarge(f"{file} is over the limit of {MAX_CELLS:,} cells.")
    tops = [_top_records(top, delimiter) for delimiter in DELIMITERS]
    which, start = _find_header(file, tops, header)
    lines = islice(io.TextIOWrapper(io.BytesIO(data), encoding), start, None)
    return _table(file, _records(file, lines, DELIMITERS[which], start))


def sheet_table(file: Path, sheets: Sequence[list[list[str]]], header: Header) -> Table:
    which, start = _find_header(file, [sheet[:HEADER_LINES] for sheet in sheets], header)
    return _table(file, enumerate(sheets[which][start:], start=start + 1))


def column_name(heading: str) -> str:
    folded = unicodedata.normalize("NFC", heading[:200]).casefold()
    return "_".join(re.findall(r"[^\W_]+", folded)) or folded.strip()


def _top_records(text: str, delimiter: str) -> list[list[str]]:
    """The record that would start on each line. A title above the header need not be valid CSV."""
    top = io.StringIO(text, newline=None).readlines()
    return [
        next(csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True))
        for start in range(min(len(top), HEADER_LINES))
    ]


def _records(
    file: Path, lines: Iterator[str], delimiter: str, skipped: int
) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line on which it starts."""
    line, length = skipped + 1, 0

    def measured(text: str) -> str:
        nonlocal length
        if (length := length + len(text)) > MAX_ROW_LENGTH:
            cause = f"it is over {MAX_ROW_LENGTH:,} characters long, or a quote is not closed"
            raise BadRow(file, line, cause)
        return text

    reader = csv.reader(
        map(measured, lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        for record in reader:
            yield line, record
            line, length = skipped + reader.line_num + 1, 0
    except csv.Error as error:
        raise BadRow(file, line, f"a quote is misplaced or not closed ({error})") from error


def _find_header(file: Path, tops: Sequence[list[list[str]]], header: Header) -> tuple[int, int]:
    """Which of `tops` holds the header, and at which index."""
    filled = {
        (which, index): [cell.strip() for cell in record if cell.strip()]
        for which, records in enumerate(tops)
        for index, record in enumerate(records)
    }
    names = {place: set(map(column_name, set(cells))) for place, cells in filled.items()}
    fits = {place: fit for place in filled if (fit := header.fit(names[place]))}
    if fits:
        return max(fits, key=fits.__getitem__)
    if not any(filled.values()):
        raise MissingColumns(f"{file} has no header line. It is empty.", [])
    wanted = set(map(column_name, header.columns))
    likeliest = max(filled, key=lambda place: (len(wanted & names[place]), len(filled[place])))
    headings = [heading[:200] for heading in filled[likeliest][:100]]
    message = (
        f"{file} has no header line with the columns {', '.join(header.columns)}. "
        f"Its headings are {', '.join(map(repr, headings))}."
    )
    raise MissingColumns(message, headings)


def _table(file: Path, records: Iterator[tuple[int, list[str]]]) -> Table:
    """The first record is the header."""
    headings = [cell.strip() for cell in next(records)[1]]
    names = list(map(column_name, headings))
    repeated = frozenset(name for name, count in Counter(names).items() if count > 1)

    def rows() -> Iterator[Row]:
        for line, record in records:
            if any(cells := [cell.strip() for cell in record]) and cells != headings:
                named = dict(zip(names, cells, strict=False))
                yield Row(file, line, named, repeated, any(cells[len(names) :]))

    return Table(headings, rows())
