"""The types and columns that tables share."""

import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey, Text

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


class Instant(sa.TypeDecorator[datetime]):
    """A moment in whole microseconds, which both databases store and compare alike."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else EPOCH + value * MICROSECOND


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return str(uuid.uuid4())


def required(name: str, *parts: Any, **options: Any) -> Column[Any]:
    return Column(name, *parts, nullable=False, **options)


def id_column() -> Column[str]:
    return Column("id", Text, primary_key=True, default=new_id)


def created_at_column() -> Column[datetime]:
    return required("created_at", Instant, default=now)


def owner(name: str, target: str, **options: Any) -> Column[str]:
    return required(name, Text, ForeignKey(target, ondelete="CASCADE"), **options)


def padding() -> Column[bytes]:
    """Personal data goes after this column, and into no index.

    When SQLite moves a row between pages it can leave a copy behind, which `secure_delete` never
    clears. It never moves the part of a row that overflows its page. On SQLite this column holds a
    page of zeros, so everything after it overflows, exists once, and is zeroed when deleted.
    """
    return Column("padding", sa.LargeBinary, server_default=sa.FetchedValue())


metadata = sa.MetaData()
