"""Stored results. They mention subjects by id, and find the names when they are read."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from mien_service.domain.paging import RecordPage
from mien_service.domain.results import (
    CandidateRecord,
    DecisionRecord,
    ResultFilter,
    ResultRecord,
    ResultSummary,
)
from mien_service.storage.paging import matching, read_page
from mien_service.storage.retention import retained
from mien_service.storage.subjects import NAMING, called, present, unexpired
from mien_service.storage.tables import candidates, identifications, keys, subjects

_SHARED = ("id", "model", "collection", "created_at", "threshold", "key_id", "all_faces")
"""The columns that are the same for every face of a result."""
_RANKED = ("rank", "subject_id", "score", "cues")
_ORDER = list(identifications.c["created_at", "id", "position"])


def add(connection: sa.Connection, results: Sequence[ResultRecord]) -> None:
    """Whoever was erased since a result was made is left out of it. Adding twice is harmless."""
    same = identifications.c.id.in_([result.id for result in results])
    stored = set(connection.scalars(sa.select(identifications.c.id).where(same)))
    rows: list[dict[str, Any]] = []
    mentions: list[dict[str, Any]] = []
    for result in (result for result in results if result.id not in stored):
        for position, face in enumerate(result.faces):
            own = _values(face, ("decision", "subject_id", "face"))
            rows.append(_values(result, _SHARED) | own | {"position": position})
            place = {"identification_id": result.id, "position": position}
            mentions += [_values(match, _RANKED) | place for match in face.matches]
    known = present(connection, {mention["subject_id"] for mention in mentions})
    for row in rows:
        row["subject_id"] = row["subject_id"] if row["subject_id"] in known else None
    if rows:
        connection.execute(identifications.insert(), rows)
    if mentions := [mention for mention in mentions if mention["subject_id"] in known]:
        connection.execute(candidates.insert(), mentions)


def read(
    connection: sa.Connection, result_id: str, collection: str | None, key_id: str | None
) -> ResultRecord | None:
    wanted = matching(identifications, id=result_id, collection=collection, key_id=key_id)
    faces = _with_names(*_SHARED, "position", "decision", "face").where(*wanted)
    rows = connection.execute(faces.order_by("position")).all()
    if not rows:
        return None
    matches: dict[int, list[CandidateRecord]] = {row.position: [] for row in rows}
    ranked = (
        sa.select(*candidates.c["position", "rank", "score", "cues"], *NAMING)
        .join_from(candidates, subjects, _mentioned_in(candidates))
        .where(candidates.c.identification_id == result_id)
    )
    for one in connection.execute(ranked.order_by("rank")):
        matches[one.position].append(
            CandidateRecord(**_values(one, (*_RANKED, "subject", "label")))
        )
    own = ("decision", "subject_id", "face", "subject", "label")
    decisions = [DecisionRecord(**_values(row, own), matches=matches[row.position]) for row in rows]
    return ResultRecord(**_values(rows[0], _SHARED), faces=decisions)


def page(
    connection: sa.Connection, wanted: ResultFilter, after: str | None, limit: int
) -> RecordPage[ResultSummary]:
    rows = _summaries(connection, wanted)
    return read_page(connection, ResultSummary, rows, _ORDER, after, limit, newest_first=True)


def stream(connection: sa.Connection, wanted: ResultFilter) -> Iterator[ResultSummary]:
    """Newest first."""
    rows = _summaries(connection, wanted).order_by(*(column.desc() for column in _ORDER))
    for row in connection.execute(rows.execution_options(yield_per=1000)):
        yield ResultSummary(**row._asdict())


def _summaries(connection: sa.Connection, wanted: ResultFilter) -> sa.Select[Any]:
    rows = (
        _with_names("id", "created_at", "collection", "key_id", "model", "decision")
        .add_columns(keys.c.name.label("key_name"))
        .outerjoin(keys, keys.c.id == identifications.c.key_id)
        .where(*matching(identifications, key_id=wanted.key_id, decision=wanted.decision))
    )
    if wanted.subject is None and wanted.subject_id is None:
        rows = rows.where(*matching(identifications, collection=wanted.collection))
    else:
        # Found beforehand, so that the subject's index gives the rows in their order.
        chosen = matching(subjects, id=wanted.subject_id, collection=wanted.collection)
        ids = sa.select(subjects.c.id).where(unexpired(), *chosen, *called(wanted.subject))
        rows = rows.where(identifications.c.subject_id.in_(connection.scalars(ids).all()))
    if wanted.since is not None:
        rows = rows.where(identifications.c.created_at >= wanted.since)
    if wanted.until is not None:
        rows = rows.where(identifications.c.created_at < wanted.until)
    return rows


def _with_names(*columns: str) -> sa.Select[Any]:
    rows = sa.select(*identifications.c[columns], *NAMING)
    return rows.outerjoin_from(identifications, subjects, _mentioned_in(identifications)).where(
        retained()
    )


def _mentioned_in(table: sa.Table) -> sa.ColumnElement[bool]:
    return (subjects.c.id == table.c.subject_id) & unexpired()


def _values(record: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
