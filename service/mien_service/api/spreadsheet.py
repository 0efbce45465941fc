"""Stored results as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterator

from mien_service.schemas.fields import Page
from mien_service.schemas.identifications import IdentificationEntry


def as_csv(pages: Iterator[Page[IdentificationEntry]]) -> Iterator[str]:
    yield "\ufeff" + ",".join(IdentificationEntry.model_fields) + "\r\n"  # The mark is for Excel.
    for page in pages:
        text = io.StringIO()
        rows = (entry.model_dump(mode="json").values() for entry in page.items)
        csv.writer(text).writerows(map(_inert, row) for row in rows)
        yield text.getvalue()


def _inert(cell: str | None) -> str | None:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell and cell[0] in "=+-@\t\r" else cell
