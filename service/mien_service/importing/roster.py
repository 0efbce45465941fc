"""Whom an import's files list, with which photos and details."""

from dataclasses import dataclass, field

from mien_service.importing.files import File
from mien_service.schemas.fields import Point
from mien_service.schemas.imports import RejectedEntry, SkippedFile
from mien_service.schemas.plans import Choice


@dataclass
class Person:
    subject: str
    line: int | None = None
    """Their first in a spreadsheet."""
    photos: dict[File, Point | None] = field(default_factory=dict)
    """Each file, with its nose hint."""
    details: dict[str, str] = field(default_factory=dict)
    """Further fields of `/enrol`. A blank one says that there is no end, or no group."""
    allow: list[Choice] = field(default_factory=list)
    """The choices that were made for them alone."""


@dataclass
class Roster:
    people: dict[str, Person] = field(default_factory=dict)
    rejected: list[RejectedEntry] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The headings that were read, by the column that they stand for."""
    ignored_columns: list[str] = field(default_factory=list)

    def person(self, subject: str, line: int | None = None) -> Person:
        return self.people.setdefault(subject, Person(subject, line))

    def reject(
        self, file: str, subject: str | None, code: str, detail: str, line: int | None = None
    ) -> None:
        entry = RejectedEntry(file=file, line=line, subject=subject, code=code, detail=detail)
        self.rejected.append(entry)

    def skip(self, file: File, detail: str) -> None:
        self.skipped.append(SkippedFile(file=file.name, detail=detail))
