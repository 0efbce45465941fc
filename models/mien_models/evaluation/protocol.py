"""Which photos to enrol, and which to identify."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mien_models.errors import DataError
from mien_models.tables import read_table

ROLES = ("enrol", "probe", "stranger")


@dataclass(frozen=True)
class Trial:
    role: str
    """A `probe` shows somebody enrolled, and a `stranger` somebody who is not."""
    subject: str
    image: Path
    nose: tuple[float, float] | None = None


def read_protocol(file: Path) -> list[Trial]:
    """A CSV file with `role,subject,image` and, if there are hints, `nose_x,nose_y`."""
    rows = read_table(file, ["role", "subject", "image"])
    enrolled = {row["subject"] for row in rows if row["role"].lower() == "enrol"}
    trials = []
    for row in rows:
        role, subject, image = row["role"].lower(), row.text("subject"), row.path("image")
        if role not in ROLES:
            raise row.error(f"`role` is {role!r}, not one of {', '.join(ROLES)}")
        if (role == "stranger") == (subject in enrolled):
            is_enrolled = "is enrolled" if subject in enrolled else "has no `enrol` row"
            raise row.error(f"{subject!r} is a {role} but {is_enrolled}")
        if not image.is_file():
            raise row.error(f"there is no file {image}")
        trials.append(Trial(role, subject, image, row.point("nose_x", "nose_y")))
    return _usable(trials)


def split_people(people: Mapping[str, Sequence[Path]]) -> list[Trial]:
    """Every fourth person, and anybody with one photo, is a stranger.

    The others enrol the first half of their photos, and the rest are probes.
    """
    trials = []
    for number, (person, photos) in enumerate(sorted(people.items()), start=1):
        for index, photo in enumerate(photos):
            role = "enrol" if index < len(photos) / 2 else "probe"
            is_stranger = number % 4 == 0 or len(photos) == 1
            trials.append(Trial("stranger" if is_stranger else role, person, photo))
    return _usable(trials)


def _usable(trials: list[Trial]) -> list[Trial]:
    if not any(trial.role == "probe" for trial in trials):
        raise DataError("There is nothing to measure: somebody needs a photo to enrol and a probe.")
    return trials
