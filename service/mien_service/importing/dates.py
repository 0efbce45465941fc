"""Dates as people spell them. One that could be either of two days is refused, never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from dateutil import parser

from mien_service.schemas.imports import DateOrder

MAX_LENGTH = 100

_THREE_NUMBERS = re.compile(
    r"(?<![\d:])(\d+)(?:\. ?|[-/ 年])(\d\d?)(?:\. ?|[-/ 月])(\d+)(?![\d:])日?"
)
# The library reads "GMT+1" as POSIX does, an hour behind.
_BEFORE_AN_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
# A part that the text leaves out differs between these. Both are leap years with a long month.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2, 1))


class AmbiguousDate(ValueError):
    """Its text lists the days that may be meant."""


class _ThisCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year >= 100 else 2000 + year


_PARSER = parser.parser(_ThisCentury())


@lru_cache(maxsize=4096)
def read_date(text: str, order: DateOrder | None = None) -> date | datetime:
    """A `date` if no time is given. `order` is that of the numbers in one such as 04/03/2031."""
    readings = set()
    if len(text) <= MAX_LENGTH:
        for spelling in _spellings(_BEFORE_AN_OFFSET.sub("", text), order):
            with suppress(ValueError, OverflowError):
                readings.add(_parsed(spelling))
    if len(readings) > 1:
        raise AmbiguousDate(" or ".join(f"{day.day} {day:%B %Y}" for day in sorted(readings)))
    if not readings:
        raise ValueError(text)
    return readings.pop()


def _spellings(text: str, order: DateOrder | None) -> list[str]:
    """The text with its date as YYYY-MM-DD, for each order that its numbers may be in."""
    if not (found := _THREE_NUMBERS.search(text)):
        return [] if text.isdecimal() and len(text) != 8 else [text]  # Such as Excel's day count.
    orders = ["ymd"] if len(found[1]) == 4 else [order] if order else ["dmy", "mdy", "ymd"]
    spellings = []
    for letters in orders:
        year, month, day = (found[letters.index(letter) + 1] for letter in "ymd")
        if len(year) in (2, 4) and len(day) <= 2 and len(month) <= 2 and int(month) <= 12:
            year = f"20{year}"[-4:]
            spellings.append(text.replace(found[0], f"{year}-{month:0>2}-{day:0>2}", 1))
    return spellings


def _parsed(text: str) -> date | datetime:
    one, other = (_PARSER.parse(text, default=each, tzinfos=_offset) for each in _DEFAULTS)
    if one.date() != other.date() or not 1970 <= one.year < 9999:
        raise ValueError(text)
    return one if one.hour == other.hour else one.date()


def _offset(name: str | None, seconds: int | None) -> int | None:
    """A zone's abbreviation alone is refused: several zones share CST or IST."""
    if name and seconds is None:
        raise ValueError(name)
    return seconds
