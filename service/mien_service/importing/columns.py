"""Which of a spreadsheet's headings stands for which column."""

from collections.abc import Collection, Mapping
from functools import partial

from mien_models.tables import Header, column_name
from mien_service.schemas.imports import COLUMNS, Column

_NUMBERS = [
    f"{whose}{space}{what}"
    for whose in ("staff", "employee", "personnel", "member", "student")
    for what in ("no", "number", "id")
    for space in ("_", "")
]
_NAMES = ["name", "full_name", "employee_name"]
HEADINGS: dict[Column, list[str]] = {
    "subject": ["name_or_staff_number", *_NUMBERS, "id", *_NAMES],
    "image": ["photo", "picture", "photo_s_file_name", "photo_file", "file_name", "filename"],
    "label": ["display_name", *_NAMES],
    "groups": ["group", "access_groups", "access_group"],
    "consent": ["consent_note"],
    "valid_from": ["first_day", "start_date"],
    "valid_until": ["last_day", "end_date", "leaving_date", "termination_date"],
    "expires_at": ["erase_on"],
}
"""What else a column may be called, the likeliest first."""

Sources = Mapping[Column, list[str]]
"""The headings whose cells make each column."""


def sources_among(names: Collection[str], chosen: Sources) -> dict[Column, list[str]]:
    """By their column names. A heading stands for a second column only if the user chose so."""
    sources = {column: list(map(column_name, headings)) for column, headings in chosen.items()}
    for column in COLUMNS:
        taken = {name for each in sources.values() for name in each}
        free = (name for name in HEADINGS.get(column, []) if name in names and name not in taken)
        if name := column if column in names else next(free, None):
            sources.setdefault(column, [name])
    return {column: names for column, names in sources.items() if names}


def header_with(chosen: Sources) -> Header:
    needed = {"subject": ["subject"], **chosen}.values()
    return Header([heading for each in needed for heading in each], partial(_fit, chosen))


def _fit(chosen: Sources, names: set[str]) -> int:
    """A title or a cover sheet may hold a word such as Name too, but seldom a second heading."""
    sources = sources_among(names, chosen)
    if "subject" not in sources or not all(map(names.issuperset, sources.values())):
        return 0
    return 1 + (len(names) > 1) + (len(sources) > 1) + ("image" in sources)
