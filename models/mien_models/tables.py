"""CSV files, as spreadsheets and people save them."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mien_models.errors import DataError

DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    file: Path
    line: int
    cells: dict[str, str]
    """By column name, in lower case with `_` between words. Outer spaces are gone."""

    def __getitem__(self, column: str) -> str:
        """The cell, or "" if it is blank or the table has no such column."""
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
    """The filled rows under the header, which is the first line to name all of `columns`."""
    try:
        lines = io.StringIO(file.read_text(encoding)).readlines()
    except OSError as error:
        raise DataError(f"{file}: {error.strerror}.") from error
    except LookupError as error:
        raise DataError(f"There is no text encoding called {encoding!r}.") from error
    except UnicodeError as error:
        raise DataError(
            f"{file} is not {encoding.removesuffix('-sig').upper()} text. Save it as 'CSV UTF-8'."
        ) from error
    start, delimiter, names = _find_header(file, lines, columns)
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise Row(file, start, {}).error(f"there are two columns called `{repeated[0]}`")

    rows = []
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            row = Row(file, line, dict(zip(names, cells, strict=False)))
            if any(cells[len(names) :]):
                raise row.error(f"more cells than columns; quote text that holds {delimiter!r}")
            if any(cells) and list(map(_column_name, cells)) != names:
                rows.append(row)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise Row(file, line, {}).error(f"a quote is misplaced or not closed ({error})") from error
    return rows


def _find_header(
    file: Path, lines: list[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its column names."""
    for number, line in enumerate(lines[:50], start=1):
        splits = {
            delimiter: [_column_name(cell) for cell in line.split(delimiter)]
            for delimiter in DELIMITERS
        }
        for delimiter, names in splits.items():
            if set(columns) <= set(names):
                return number, delimiter, names
    raise DataError(f"{file} has no header line with the columns {', '.join(columns)}.")


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))
