"""Reading who is in a folder, a zip or a spreadsheet."""

import codecs
from contextlib import suppress
from typing import Annotated, Literal, Self, TypeAlias, get_args

from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from mien_service.schemas.fields import (
    Image,
    JsonText,
    Name,
    Note,
    OneOrMore,
    Point,
    Reply,
    Request,
)

Column: TypeAlias = Literal[
    "subject",
    "image",
    "label",
    "groups",
    "consent",
    "valid_from",
    "valid_until",
    "expires_at",
    "nose_x",
    "nose_y",
    "role",
]
COLUMNS: tuple[Column, ...] = get_args(Column)
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
_FILE_ENCODINGS = ("utf-8", "utf-16", "cp", "iso8859", "mac", "koi8", "gb", "big5", "euc", "shift")
Headings: TypeAlias = Annotated[list[Name], Field(max_length=10), OneOrMore]


def _of_files(encoding: str) -> str:
    """Python has other codecs too, and `punycode` takes the square of a file's length."""
    with suppress(LookupError):
        if codecs.lookup(encoding).name.startswith(_FILE_ENCODINGS):
            return encoding
    raise ValueError("give a text encoding such as utf-8, utf-16 or cp1252")


Encoding: TypeAlias = Annotated[Name, AfterValidator(_of_files)]


class ImportOptions(Request):
    columns: Annotated[dict[Column, Headings], JsonText] = Field(default={})
    """A JSON object with the spreadsheet's own headings for a column: one, none or some to join."""
    dates: DateOrder | None = None
    """The order of the day, month and year in a date such as 04/03/2031."""
    encoding: Encoding = "utf-8-sig"
    """That of a CSV file."""
    zip_encoding: Encoding | None = None
    """That of a zip's names, where it does not say."""


class ImportRequest(ImportOptions):
    paths: Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})] = b""
    """The relative paths of a folder's files, one on each line, in UTF-8."""
    file: Image | None = None
    """A zip, or the spreadsheet that lists the people."""
    name: Note | None = Field(default=None, examples=["staff.zip"])
    """The relative path of `file`. Its extension tells its kind."""
    spreadsheet: Image | None = None
    """The list of people, in place of any that the zip holds."""
    spreadsheet_name: Note = "list.csv"

    @model_validator(mode="after")
    def _has_something_to_import(self) -> Self:
        if (self.file is None) != (self.name is None) or not (self.paths or self.name):
            raise ValueError("Give `file` with its `name`, or `paths`, or all three")
        return self


class ZipSpan(Reply):
    start: int
    end: int
    deflated: bool
    """The zip's bytes from `start` to `end` are the photo as raw Deflate data, or else as it is."""


class FoundPhoto(Reply):
    path: str = Field(examples=["Staff/Ada.jpg"])
    nose: Point | None
    zipped: ZipSpan | None


class FoundPerson(Reply):
    subject: str = Field(examples=["Ada"])
    line: int | None
    """Their first in the spreadsheet."""
    details: dict[str, str] = Field(examples=[{"label": "Ada Lovelace"}])
    """Further fields for `/enrol`. A blank one says that there is no end, or no group."""
    photos: list[FoundPhoto]


class RejectedEntry(Reply):
    file: str = Field(examples=["staff.csv"])
    line: int | None
    subject: str | None
    code: str = Field(examples=["no_photo"])
    detail: str


class SkippedFile(Reply):
    file: str
    detail: str


class BadCell(Reply):
    line: int
    column: str | None = None
    detail: str


class FoundPeople(Reply):
    people: list[FoundPerson]
    without_photos: list[FoundPerson]
    rejected: list[RejectedEntry]
    """The rows and photos that are left out, though they were meant to be enrolled."""
    skipped: list[SkippedFile]
    columns: dict[str, list[str]] = Field(examples=[{"subject": ["Staff No"]}])
    """The headings that were read for each column."""
    ignored_columns: list[str]


class DigestRequest(Request):
    file: Image


class Digest(Reply):
    sha256: str
