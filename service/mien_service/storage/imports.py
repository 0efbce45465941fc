"""A whole collection at once, for setting a list beside it."""

from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa

from mien_service.domain.subjects import SubjectRecord
from mien_service.storage import subjects, tables

PAGE = 5000


def everybody(connection: sa.Connection, collection: str) -> list[SubjectRecord]:
    found = (page := subjects.page(connection, collection, None, PAGE)).items
    while page.next:
        found += (page := subjects.page(connection, collection, page.next, PAGE)).items
    return found


def photos(connection: sa.Connection, collection: str) -> dict[str, dict[str, str]]:
    """For each subject's id, their face ids by the SHA-256 of the file that each came from."""
    rows = sa.select(*tables.faces.c["subject_id", "sha256", "id"]).join(tables.subjects)
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for row in connection.execute(rows.where(tables.subjects.c.collection == collection)):
        found[row.subject_id][row.sha256] = row.id
    return found


def note_imported(connection: sa.Connection, imported: Mapping[str, object]) -> None:
    """By subject id. No replica keeps this column in memory, so the change log is not told."""
    own = tables.subjects.update().where(tables.subjects.c.id == sa.bindparam("subject_id"))
    rows = [{"subject_id": one, "id": one, "imported": given} for one, given in imported.items()]
    connection.execute(own, rows)
