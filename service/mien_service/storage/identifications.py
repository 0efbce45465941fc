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
from mien_service.storage.conditions import matching, within
from mien_service.storage.paging import read_page
from mien_service.storage.retention import retained
from mien_service.storage.subjects import NAMING, ids_of, present, unexpired
from mien_service.storage.tables import candidates, identifications, keys, subjects

_SHARED = ("id", "model", "collection", "created_at", "threshold", "key_id", "all_faces", "door")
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
            own = _values(face, ("decision", "subject_id", "face", "reason"))
            own["nearest_id"] = face.nearest_id(result.threshold)
            rows.append(_values(result, _SHARED) | own | {"position": position})
            place = {"identification_id": result.id, "position": position}
            mentions += [_values(match, _RANKED) | place for match in face.matches]
    known = present(connection, {mention["subject_id"] for mention in mentions})
    for row in rows:
        row |= {name: None for name in ("subject_id", "nearest_id") if row[name] not in known}
    if rows:
        connection.execute(identifications.insert(), rows)
    if mentions := [mention for mention in mentions if mention["subject_id"] in known]:
        connection.execute(candidates.insert(), mentions)


def read(
    connection: sa.Connection, result_id: str, collection: str | None, key_id: str | None
) -> ResultRecord | None:
    wanted = matching(identifications, id=result_id, collection=collection, key_id=key_id)
    faces = _with_names(*_SHARED, "position", "decision", "reason", "face").where(*wanted)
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
    own = ("decision", "reason", "subject_id", "face", "subject", "label")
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
    own = ("id", "created_at", "collection", "key_id", "model", "decision", "reason", "door")
    nearest = subjects.alias("nearest")
    score = sa.select(candidates.c.score).where(
        candidates.c.identification_id == identifications.c.id,
        candidates.c.position == identifications.c.position,
        candidates.c.rank == 1,
        nearest.c.id.is_not(None),
    )
    return (
        _with_names(*own, "threshold")
        .add_columns(
            keys.c.name.label("key_name"),
            nearest.c.name.label("nearest"),
            nearest.c.id.label("nearest_id"),
            nearest.c.label.label("nearest_label"),
            score.scalar_subquery().label("score"),
        )
        .outerjoin(keys, keys.c.id == identifications.c.key_id)
        .outerjoin(nearest, (nearest.c.id == identifications.c.nearest_id) & unexpired(nearest))
        .where(*_chosen(connection, wanted))
    )


def _chosen(connection: sa.Connection, wanted: ResultFilter) -> list[sa.ColumnElement[bool]]:
    own = identifications.c
    conditions = [
        *matching(identifications, **_values(wanted, ("key_id", "decision", "reason", "door"))),
        *within(identifications, wanted.period),
    ]
    if wanted.failed is not None:
        conditions.append((own.decision != "match") == wanted.failed)
    if wanted.at_door is not None:
        conditions.append(own.door.is_not(None) == wanted.at_door)
    people = [
        (own.subject_id, ids_of(connection, wanted.collection, wanted.subject, wanted.subject_id)),
        (own.nearest_id, ids_of(connection, wanted.collection, None, wanted.nearest_id)),
        (own.nearest_id, wanted.among),
    ]
    by_person = [column.in_(ids) for column, ids in people if ids is not None]
    return conditions + (by_person or matching(identifications, collection=wanted.collection))


def _with_names(*columns: str) -> sa.Select[Any]:
    rows = sa.select(*identifications.c[columns], *NAMING)
    return rows.outerjoin_from(identifications, subjects, _mentioned_in(identifications)).where(
        retained()
    )


def _mentioned_in(table: sa.Table) -> sa.ColumnElement[bool]:
    return (subjects.c.id == table.c.subject_id) & unexpired()


def _values(record: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
