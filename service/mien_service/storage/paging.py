"""Pages that stay correct while rows come and go."""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from mien_service.domain.paging import Record, RecordPage
from mien_service.errors import Invalid
from mien_service.storage.tables import Instant


def read_page(
    connection: sa.Connection,
    kind: Callable[..., Record],
    rows: sa.Select[Any],
    order: Sequence[sa.Column[Any]],
    after: str | None,
    limit: int,
    *,
    newest_first: bool = False,
) -> RecordPage[Record]:
    """`order` must be unique. The cursor is the last row's place in it."""
    place = [
        sa.type_coerce(column, sa.BigInteger) if isinstance(column.type, Instant) else column
        for column in order
    ]
    if after is not None:
        here, last = sa.tuple_(*place), _parse(after, place)
        rows = rows.where(here < last if newest_first else here > last)
    fields = rows.selected_columns.keys()
    rows = rows.add_columns(*(part.label(None) for part in place))
    rows = rows.order_by(*(column.desc() if newest_first else column for column in order))
    found = connection.execute(rows.limit(limit + 1)).all()
    shown = found[:limit]
    cursor = "_".join(map(str, shown[-1][-len(place) :])) if len(found) > len(shown) else None
    return RecordPage([kind(**dict(zip(fields, row, strict=False))) for row in shown], cursor)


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
        raise bad_cursor() from None


def bad_cursor() -> Invalid:
    return Invalid("invalid_request", "after must be the `next` of an earlier page.")
