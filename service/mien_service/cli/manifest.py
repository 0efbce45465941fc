"""Who is to be enrolled, from a folder per person or from a CSV file."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from mien_models.errors import DataError
from mien_models.tables import Row, read_table
from mien_service.cli.folders import photos_by_person


@dataclass
class Person:
    subject: str
    photos: dict[Path, tuple[float, float] | None] = field(default_factory=dict)
    """Each file, with its nose hint."""
    details: dict[str, Any] = field(default_factory=dict)


def people_in_folder(folder: Path) -> list[Person]:
    people = [
        Person(name, dict.fromkeys(photos)) for name, photos in photos_by_person(folder).items()
    ]
    for person in people:
        if person.subject != person.subject.encode(errors="replace").decode():
            raise DataError(f"The name of {folder / person.subject} is not UTF-8. Rename it.")
    if not people:
        raise DataError(
            f"{folder} has no folder of photos. Make one for each person, or give --subject."
        )
    return people


def people_in_table(file: Path, encoding: str) -> list[Person]:
    """The whole table is checked before anybody is enrolled."""
    people: dict[str, Person] = {}
    for row in read_table(file, ["subject", "image"], encoding):
        if row["role"].lower() in ("probe", "stranger"):  # An evaluation protocol's test photos.
            continue
        person = people.setdefault(row.text("subject"), Person(row["subject"]))
        person.photos[row.path("image")] = row.point("nose_x", "nose_y")
        details = _details(row)
        for column, value in details.items():
            if person.details.get(column, value) != value:
                raise row.error(f"`{column}` differs from an earlier line for {person.subject!r}")
        person.details |= details
    if not people:
        raise DataError(f"{file} lists nobody to enrol.")
    return list(people.values())


def _details(row: Row) -> dict[str, Any]:
    details: dict[str, Any] = {name: row[name] for name in ("label", "consent") if row[name]}
    if expiry := row["expires_at"]:
        try:
            details["expires_at"] = datetime.fromisoformat(expiry)
        except ValueError:
            raise row.error(f"`expires_at` is {expiry!r}; write it as YYYY-MM-DD") from None
    return details
