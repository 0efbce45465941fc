"""The kinds of field that requests and replies are made of."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Annotated, Any, Generic, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from mien_service.domain.periods import in_utc
from mien_service.domain.spelling import caseless
from mien_service.schemas.encodings import blocks_of, from_base64, parse_json, unescaped

DEFAULT_COLLECTION = "default"
MAX_TEXT = 10_000
"""Characters, before a text is trimmed and composed and its own limit applies."""
MAX_MARKS = 200
"""Combining marks in a row. Normalising takes the square of their number."""
MAX_JSON_TEXT = 100_000
MAX_GROUPS = 100

Item = TypeVar("Item")


def _tidy(text: Any) -> Any:
    """One spelling for each text, however its accents were typed."""
    if not isinstance(text, str | bytes):
        return text
    _check_length(text, MAX_TEXT)
    text = text.decode() if isinstance(text, bytes) else text
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    if not text.isascii():
        runs = groupby(text, lambda character: unicodedata.category(character)[0] == "M")
        if any(are_marks and len(list(run)) > MAX_MARKS for are_marks, run in runs):
            raise ValueError(f"text cannot hold more than {MAX_MARKS} combining marks in a row")
    return unicodedata.normalize("NFC", text).strip()


def _check_length(text: str | bytes, limit: int) -> None:
    if len(text) > limit:
        raise ValueError("it is too long")


def _from_base64(image: Any) -> Any:
    if not isinstance(image, str):
        return image
    try:
        if image.startswith("data:"):
            return from_base64(unescaped(blocks_of(image, image.index(",") + 1)))
        return from_base64(blocks_of(image))
    except ValueError:
        raise PydanticCustomError(
            "bad_image", "must be a file upload, base64 or a data: URL"
        ) from None


def _in_range(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("the year must be from 1970 to 9998")
    return moment


def _to_end_of_day(given: Any, parse: Callable[[Any], datetime]) -> datetime:
    is_date = type(given) is date or (
        isinstance(given, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", given)
    )
    return parse(given) + timedelta(days=1 if is_date else 0)


def _from_json(value: Any) -> Any:
    if not isinstance(value, str | bytes):
        return value
    _check_length(value, MAX_JSON_TEXT)
    return parse_json(value.encode() if isinstance(value, str) else value)


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    _check_length(value, MAX_TEXT)
    return [part.strip() for part in value.split(",", 100) if part.strip()]


def _listed(value: Any) -> Any:
    """A form may hold a list as JSON, or with commas."""
    value = value.decode() if isinstance(value, bytes) else value
    is_json = isinstance(value, str) and value.lstrip().startswith("[")
    return _from_json(value) if is_json else _split(value)


def _without_repeats(names: list[str]) -> list[str]:
    spellings = {caseless(name): name for name in reversed(names)}
    return [spellings[name] for name in sorted(spellings)]


_Tidy = BeforeValidator(_tidy)
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
JsonText = BeforeValidator(_from_json)
"""Lets a form carry a list or an object, written as JSON."""
CommaSeparated = BeforeValidator(_split)
EndOfPeriod = WrapValidator(_to_end_of_day)
"""A date alone includes that day."""

Name: TypeAlias = Annotated[str, StringConstraints(min_length=1, max_length=200), _Tidy]
Note: TypeAlias = Annotated[str, StringConstraints(max_length=2000), _Tidy]
Slug: TypeAlias = Annotated[str, StringConstraints(max_length=64, pattern=r"^\w[\w .-]*$"), _Tidy]
Groups: TypeAlias = Annotated[
    list[Name],
    Field(max_length=MAX_GROUPS),
    BeforeValidator(_listed),
    AfterValidator(_without_repeats),
]
Id: TypeAlias = Annotated[str, StringConstraints(max_length=200), _Tidy]
LocalMoment: TypeAlias = Annotated[datetime, AfterValidator(_in_range)]
LocalEnd: TypeAlias = Annotated[LocalMoment, EndOfPeriod]
Moment: TypeAlias = Annotated[LocalMoment, AfterValidator(lambda moment: in_utc(moment))]
Point: TypeAlias = tuple[FiniteFloat, FiniteFloat]
Share: TypeAlias = Annotated[float, Field(ge=1e-12, le=0.5)]
Image: TypeAlias = Annotated[
    bytes,
    BeforeValidator(_from_base64),
    WithJsonSchema({"type": "string", "format": "binary"}),
    Field(description="A file in a form; base64 or a `data:` URL in JSON."),
]


class Request(BaseModel):
    """A blank field counts as null where null is allowed, and otherwise as left out."""

    model_config = ConfigDict(coerce_numbers_to_str=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _read_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = dict(given)
        for name, value in given.items():
            is_text = isinstance(value, str) and len(value) <= MAX_TEXT
            blank = value is None or (is_text and not value.strip())
            if blank and name in cls.model_fields:
                if cls.model_fields[name].default is None:
                    fields[name] = None
                else:
                    del fields[name]
        return fields


class StrictRequest(Request):
    """For changes in which a misspelt field must not pass unnoticed."""

    model_config = ConfigDict(extra="forbid")


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class PageQuery(Request):
    limit: int = Field(default=100, ge=1, le=1000)
    after: Note | None = None
    """The `next` of the page before."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_filters(cls, given: Any) -> Any:
        """A misspelt filter would list every row. Clients send `collection` to every route."""
        for name in given if isinstance(given, dict) else ():
            if name not in cls.model_fields and name != "collection":
                known = ", ".join(cls.model_fields)
                raise ValueError(f"There is no filter {name[:60]!r}. This list takes {known}")
        return given


class Page(Reply, Generic[Item]):
    items: list[Item]
    next: str | None
    """Pass it as `after` for the following page. Null on the last one."""


class Problem(Reply):
    model_config = ConfigDict(extra="allow")

    status: int = Field(examples=[422])
    title: str = Field(examples=["Unprocessable Entity"])
    code: str = Field(examples=["no_face"])
    """Stable: programs may rely on it."""
    detail: str = Field(examples=["No face was found in the image."])
