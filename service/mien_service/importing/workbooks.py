"""The cells of an Excel or OpenDocument workbook, as text.

A child process reads it. The library gives a sheet memory for every cell up to the last filled
one, and aborts if it cannot, so a file of a few kilobytes could end this process.
"""

import io
import json
import resource
import subprocess
import sys
from datetime import datetime, time
from typing import Any

from mien_models.tables import MAX_CELLS
from mien_service.errors import Invalid

MAX_CHARACTERS = 64_000_000
MAX_MEMORY = 2**30
MAX_SECONDS = 60


def read_workbook(name: str, data: bytes) -> list[list[list[str]]]:
    """The rows of each visible sheet."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, check=True, timeout=MAX_SECONDS
        )
    except subprocess.SubprocessError:
        cause = f"It is damaged, has a password, or spans more than {MAX_CELLS:,} cells."
        raise Invalid("bad_import", f"{name} cannot be read. {cause}") from None
    sheets: list[list[list[str]]] = json.loads(done.stdout)
    return sheets


def _visible_sheets(data: bytes) -> list[list[list[str]]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets, cells = [], 0
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            if (cells := cells + (last_row + 1) * (last_column + 1)) > MAX_CELLS:
                raise MemoryError
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets.append([[_text(cell) for cell in row] for row in rows])
    if sum(len(cell) for sheet in sheets for row in sheet for cell in row) > MAX_CHARACTERS:
        raise MemoryError
    return sheets


def _text(cell: Any) -> str:
    """A whole number has no `.0`, a date at midnight has no time, and an error is as it shows."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    elif isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    return str(getattr(cell, "value", cell))


if __name__ == "__main__":
    if sys.platform == "linux":  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.stdout.write(json.dumps(_visible_sheets(sys.stdin.buffer.read())))
