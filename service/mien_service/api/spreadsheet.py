"""Lists as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal, TypeVar

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from mien_service.operations.audit import record_download
from mien_service.operations.call import Call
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


def page_or_audited_csv(
    request: Request,
    call: Call,
    what: str,
    kind: type[Kind],
    read: Callable[[Call, Query], Page[Kind]],
    query: Query,
) -> Page[Kind] | Response:
    """For lists of people. The download is filed under its one subject, or else its collection."""
    answer = page_or_csv(request, kind, partial(read, call), query)
    if isinstance(answer, Response):
        filters = query.model_dump()
        subject_ids = [filters["subject_id"]] if filters.get("subject_id") else []
        record_download(call, what, call.reach(filters["collection"]), subject_ids)
    return answer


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
        csv.writer(text).writerows(map(_inert, map(_flat, row)) for row in rows)
        yield text.getvalue()


def _flat(cell: object) -> object:
    """A list has spaces between its items. A stay is written as an interval of ISO 8601."""
    if isinstance(cell, list):
        return " ".join(str(_flat(item)) for item in cell)
    return "/".join(end or ".." for end in cell.values()) if isinstance(cell, dict) else cell


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith((*"=+-@\t\r",)) else cell
