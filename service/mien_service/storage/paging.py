"""Pages that stay correct while rows come and go."""

from collections.abc import Sequence
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from mien_service.errors import Invalid
from mien_service.schemas.fields import Page, PageQuery
from mien_service.storage.tables import Instant

Entry = TypeVar("Entry", bound=BaseModel)


def read_page(
    connection: sa.Connection,
    kind: type[Entry],
    rows: sa.Select[Any],
    order: Sequence[sa.Column[Any]],
    query: PageQuery,
    *,
    newest_first: bool = False,
) -> Page[Entry]:
    """`order` must be unique. The cursor is the last row's place in it."""
    place = [
        sa.type_coerce(column, sa.BigInteger) if isinstance(column.type, Instant) else column
        for column in order
    ]
    if query.after is not None:
        here, last = sa.tuple_(*place), _parse(query.after, place)
        rows = rows.where(here < last if newest_first else here > last)
    rows = rows.add_columns(*(part.label(None) for part in place))
    rows = rows.order_by(*(column.desc() if newest_first else column for column in order))
    found = connection.execute(rows.limit(query.limit + 1)).all()
    shown = found[: query.limit]
    cursor = "_".join(map(str, shown[-1][-len(place) :])) if len(found) > len(shown) else None
    return Page(items=[kind.model_validate(row._asdict()) for row in shown], next=cursor)


def _parse(cursor: str, place: Sequence[sa.ColumnElement[Any]]) -> sa.Tuple:
    try:
        parts = zip(place, cursor.split("_"), strict=True)
        return sa.tuple_(
            *(
                sa.literal(int(text[:18]), sa.BigInteger)
                if column.type.python_type is int
                else sa.literal(text)
                for column, text in parts
            )
        )
    except ValueError:
        raise Invalid("invalid_request", "after must be the `next` of an earlier page.") from None


def matching(table: sa.Table, **wanted: Any) -> list[sa.ColumnElement[bool]]:
    """A condition for each filter that was given."""
    return [table.c[name] == value for name, value in wanted.items() if value is not None]
