"""What an import will do, worked out before anybody is enrolled."""

from dataclasses import dataclass, field

from mien_service.importing.files import File
from mien_service.schemas.fields import Point
from mien_service.schemas.imports import RejectedEntry, SkippedFile


@dataclass
class Person:
    subject: str
    photos: dict[File, Point | None] = field(default_factory=dict)
    """Each file, with its nose hint."""
    details: dict[str, str] = field(default_factory=dict)
    """Further fields of `/enrol`."""


@dataclass
class Plan:
    people: dict[str, Person] = field(default_factory=dict)
    rejected: list[RejectedEntry] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)

    def person(self, subject: str) -> Person:
        return self.people.setdefault(subject, Person(subject))

    def reject(
        self, file: str, subject: str | None, code: str, detail: str, line: int | None = None
    ) -> None:
        entry = RejectedEntry(file=file, line=line, subject=subject, code=code, detail=detail)
        self.rejected.append(entry)

    def skip(self, file: File, detail: str) -> None:
        self.skipped.append(SkippedFile(file=file.name, detail=detail))
