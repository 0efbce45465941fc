"""The kinds of field that requests and replies are made of."""

import base64
import binascii
import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeAlias, TypeVar
from urllib.parse import unquote

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError, from_json

DEFAULT_COLLECTION = "default"

Item = TypeVar("Item")


def _tidy(text: Any) -> Any:
    """One spelling for each text, however its accents were typed."""
    text = text.decode() if isinstance(text, bytes) else text
    if not isinstance(text, str):
        return text
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return unicodedata.normalize("NFC", text).strip()


def _from_base64(image: Any) -> Any:
    if not isinstance(image, str):
        return image
    encoded = unquote(image.partition(",")[2]) if image.startswith("data:") else image
    try:
        return base64.b64decode("".join(encoded.split()), validate=True)
    except (binascii.Error, ValueError):
        raise PydanticCustomError(
            "bad_image", "must be a file upload, base64 or a data: URL"
        ) from None


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("the year must be from 1970 to 9998")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _from_json(value: Any) -> Any:
    if not isinstance(value, str | bytes):
        return value
    if len(value) > 100_000:
        raise ValueError("it is too long")
    return from_json(value)


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [part.strip() for part in value.split(",", 100) if part.strip()]


_Tidy = BeforeValidator(_tidy)
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
JsonText = BeforeValidator(_from_json)
"""Lets a form carry a list or an object, written as JSON."""
CommaSeparated = BeforeValidator(_split)

Name: TypeAlias = Annotated[str, StringConstraints(min_length=1, max_length=200), _Tidy]
Note: TypeAlias = Annotated[str, StringConstraints(max_length=2000), _Tidy]
Slug: TypeAlias = Annotated[str, StringConstraints(max_length=64, pattern=r"^\w[\w .-]*$"), _Tidy]
Id: TypeAlias = Annotated[str, StringConstraints(max_length=200), _Tidy]
Moment: TypeAlias = Annotated[datetime, AfterValidator(_in_utc)]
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
            blank = value is None or (isinstance(value, str) and (not value or value.isspace()))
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
