"""Dates as people and HR systems spell them. One that could be either of two days is refused."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias

from dateutil import parser

from mien_service.schemas.imports import DateOrder

MAX_LENGTH = 100
ORDERS = frozenset[DateOrder](("dmy", "mdy", "ymd"))
YEARS_AHEAD = {"start": 10, "end": 50}
"""A two-digit year is the latest that lies no further ahead than this."""

Side: TypeAlias = Literal["start", "end"]

_THREE_NUMBERS = re.compile(
    r"(?<![\d:])(\d+)(?:\. ?|[-/ 年])(\d\d?)(?:\. ?|[-/ 月])(\d+)(?![\d:])日?"
)
# The library reads "GMT+1" as POSIX does, an hour behind.
_BEFORE_AN_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
# A part that the text leaves out differs between these. Both are leap years with a long month.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))
_NO_DATE = re.compile(
    r"null|none|n/?a|\\N|[-0./: ]+|(?:1900-01-00|0?0.0?1.1900|0?1.0?0.1900).*", re.I
)
_DAY_NUMBER = re.compile(r"(?:[3-6]\d{4}|2958465)(?:[.,]\d+)?")
"""As spreadsheets count days: from 1982 to 2091, and the last day that they have."""
_DAY_ZERO = datetime(1899, 12, 30)
_UNIX_ZERO = date(1970, 1, 1)
_SHORT = 8000
"""Added to a two-digit year until its century is chosen. It has the leap years of 2000."""


class AmbiguousDate(ValueError):
    """Its text lists the days that may be meant."""


class _ShortYears(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year >= 100 else _SHORT + year


_PARSER = parser.parser(_ShortYears())


def read_date(text: str, side: Side, orders: frozenset[DateOrder] = ORDERS) -> str | None:
    """The start or end of a period in ISO 8601, "" for an end that never comes, or None.

    None is for what databases write in place of a blank, and for a start before 1970.
    `orders` are those that the numbers of a date such as 04/03/2031 may be in.
    """
    if _NO_DATE.fullmatch(text):
        return None
    readings = {_in_its_century(reading, side) for reading in _readings(text, orders)}
    meanings = {}
    for reading in sorted(readings):
        with suppress(ValueError):
            meanings[_meaning(reading, side)] = f"{reading.day} {reading:%B %Y}"
    if len(meanings) > 1:
        raise AmbiguousDate(" or ".join(meanings.values()))
    if not meanings:
        raise ValueError(text)
    return next(iter(meanings))


def orders_of(texts: Iterable[str]) -> frozenset[DateOrder]:
    """Those that fit all of a column's dates. If its dates disagree, any order may be meant."""
    orders = ORDERS
    for text in set(texts):
        orders &= frozenset(one for one in ORDERS if _readings(text, frozenset([one]))) or ORDERS
    return orders or ORDERS


def _meaning(moment: datetime, side: Side) -> str | None:
    if (day := moment.date()) <= _UNIX_ZERO:
        if side == "start" or day.year <= 1901 or day == _UNIX_ZERO:
            return None
        raise ValueError(moment)
    if day.year >= 9998:
        if side == "end":
            return ""
        raise ValueError(moment)
    # An export adds midnight to a last day, which still counts in full.
    return (day if moment == datetime.combine(day, time()) else moment).isoformat()


def _in_its_century(moment: datetime, side: Side) -> datetime:
    if not 0 <= (year := moment.year - _SHORT) < 100:
        return moment
    if side == "end" and (year, moment.month, moment.day) == (99, 12, 31):
        return datetime.max.replace(tzinfo=moment.tzinfo)
    is_too_far = 2000 + year > date.today().year + YEARS_AHEAD[side]
    return moment.replace(year=year + (1900 if is_too_far else 2000))


@lru_cache(maxsize=4096)
def _readings(text: str, orders: frozenset[DateOrder]) -> frozenset[datetime]:
    if len(text) > MAX_LENGTH:
        return frozenset()
    if _DAY_NUMBER.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return frozenset([_DAY_ZERO + timedelta(seconds=seconds)])
    readings = set()
    for spelling in _spellings(_BEFORE_AN_OFFSET.sub("", text), orders):
        with suppress(ValueError, OverflowError):
            readings.add(_parsed(spelling))
    return frozenset(readings)


def _spellings(text: str, orders: Iterable[DateOrder]) -> list[str]:
    """The text with its date as YYYY-MM-DD, for each order that its numbers may be in."""
    if not (found := _THREE_NUMBERS.search(text)):
        return [] if text.isdecimal() and len(text) != 8 else [text]
    spellings = []
    for letters in ["ymd"] if len(found[1]) == 4 else orders:
        year, month, day = (found[letters.index(letter) + 1] for letter in "ymd")
        if len(year) in (2, 4) and len(day) <= 2 and len(month) <= 2 and int(month) <= 12:
            year = year if len(year) == 4 else str(_SHORT + int(year))
            spellings.append(text.replace(found[0], f"{year}-{month:0>2}-{day:0>2}", 1))
    return spellings


@lru_cache(maxsize=4096)
def _parsed(text: str) -> datetime:
    with suppress(ValueError):
        if text[4:5] == text[7:8] == "-":  # The library is far slower.
            return datetime.fromisoformat(text)
    one, other = (_PARSER.parse(text, default=each, tzinfos=_offset) for each in _DEFAULTS)
    if one.date() != other.date():
        raise ValueError(text)
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    """A zone's abbreviation alone is refused: several zones share CST or IST."""
    if name and seconds is None:
        raise ValueError(name)
    return seconds
