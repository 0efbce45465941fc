"""Lists as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from mien_service.operations.replies import Kind
from mien_service.schemas.fields import Page, PageQuery

CSV = "text/csv"
LONG_PAGE = 5000


class Formatted(PageQuery):
    format: Literal["json", "csv"] | None = None
    """Or send `Accept: text/csv`. A CSV holds every page unless `limit` is given."""


Query = TypeVar("Query", bound=Formatted)


def page_or_csv(
    request: Request, kind: type[Kind], read: Callable[[Query], Page[Kind]], query: Query
) -> Page[Kind] | Response:
    page = read(query)
    if query.format != "csv" and (query.format or CSV not in request.headers.get("accept", "")):
        return page
    if "limit" in request.query_params:
        headers = {"X-Next": page.next} if page.next else None
        return StreamingResponse(_as_csv(kind, [page]), media_type=CSV, headers=headers)
    return StreamingResponse(_as_csv(kind, _pages_from(page, read, query)), media_type=CSV)


def _pages_from(
    page: Page[Kind], read: Callable[[Query], Page[Kind]], query: Query
) -> Iterator[Page[Kind]]:
    yield page
    while page.next:
        yield (page := read(query.model_copy(update={"after": page.next, "limit": LONG_PAGE})))


def _as_csv(kind: type[Kind], pages: Iterable[Page[Kind]]) -> Iterator[str]:
    yield "\ufeff" + ",".join(kind.model_fields) + "\r\n"  # The mark is for Excel.
    for page in pages:
        text = io.StringIO()
        rows = (entry.model_dump(mode="json").values() for entry in page.items)
        csv.writer(text).writerows(map(_inert, row) for row in rows)
        yield text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    if isinstance(cell, list):  # Of stays, as ISO 8601 intervals.
        return " ".join("/".join(end or ".." for end in stay.values()) for stay in cell)
    return f"'{cell}" if isinstance(cell, str) and cell.startswith((*"=+-@\t\r",)) else cell
