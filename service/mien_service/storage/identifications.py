"""Stored results. They mention subjects by id, and find the names when they are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from mien_service.schemas.faces import FoundFace
from mien_service.schemas.fields import Page
from mien_service.schemas.identifications import (
    Candidate,
    Identification,
    IdentificationEntry,
    IdentificationQuery,
    Sighting,
)
from mien_service.storage.paging import matching, read_page
from mien_service.storage.subjects import NAMING, called, present
from mien_service.storage.tables import (
    MICROSECOND,
    candidates,
    identifications,
    keys,
    now,
    subjects,
)

_WITH_NAMES = sa.select(
    *(column for column in identifications.c if column.name != "subject_id"), *NAMING
).outerjoin_from(identifications, subjects)


@dataclass(frozen=True)
class Result:
    answer: Identification
    key_id: str
    lifetime: timedelta


def add(connection: sa.Connection, results: Sequence[Result]) -> None:
    """Whoever was erased since a result was made is left out of it."""
    rows: list[dict[str, Any]] = []
    mentions: list[dict[str, Any]] = []
    for result in results:
        answer = result.answer
        shared = answer.model_dump(include={"id", "model", "collection", "created_at", "threshold"})
        shared |= {"key_id": result.key_id, "expires_at": answer.created_at + result.lifetime}
        for position, seen in enumerate(answer.faces or [answer]):
            own = {"decision": seen.decision, "subject_id": seen.subject_id, "position": position}
            face = seen.face.model_dump_json()
            rows.append({**shared, **own, "face": face, "all_faces": answer.faces is not None})
            place = {"identification_id": answer.id, "position": position}
            kept = {"rank", "subject_id", "score", "cues"}
            mentions += [match.model_dump(include=kept) | place for match in seen.matches or []]
    known = present(connection, {mention["subject_id"] for mention in mentions})
    for row in rows:
        row["subject_id"] = row["subject_id"] if row["subject_id"] in known else None
    connection.execute(identifications.insert(), rows)
    if mentions := [mention for mention in mentions if mention["subject_id"] in known]:
        connection.execute(candidates.insert(), mentions)


def read(
    connection: sa.Connection, result_id: str, collection: str | None, key_id: str | None
) -> Identification | None:
    wanted = matching(identifications, id=result_id, collection=collection, key_id=key_id)
    rows = connection.execute(_unexpired().where(*wanted).order_by("position")).all()
    if not rows:
        return None
    ranked = sa.select(*candidates.c["position", "rank", "score", "cues"], *NAMING)
    ranked = ranked.join_from(candidates, subjects).order_by("rank")
    mentions = connection.execute(ranked.where(candidates.c.identification_id == result_id)).all()
    sightings = []
    for row in rows:
        matches = [Candidate(**one._asdict()) for one in mentions if one.position == row.position]
        details = {"face": FoundFace.model_validate_json(row.face), "matches": matches}
        sightings.append(Sighting.model_validate(row._asdict() | details))
    faces = sightings if rows[0].all_faces else None
    return Identification(**rows[0]._asdict() | dict(sightings[0]), faces=faces)


def page(connection: sa.Connection, query: IdentificationQuery) -> Page[IdentificationEntry]:
    filters = query.model_dump(include={"collection", "key_id", "subject_id", "decision"})
    rows = _unexpired().where(*matching(identifications, **filters), *called(query.subject))
    rows = rows.add_columns(keys.c.name.label("key_name"))
    rows = rows.outerjoin(keys, keys.c.id == identifications.c.key_id)
    if query.since is not None:
        rows = rows.where(identifications.c.created_at >= query.since)
    if query.until is not None:
        rows = rows.where(identifications.c.created_at < query.until)
    order = list(identifications.c["created_at", "id", "position"])
    return read_page(connection, IdentificationEntry, rows, order, query, newest_first=True)


def _unexpired() -> sa.Select[Any]:
    return _WITH_NAMES.where(identifications.c.expires_at > now())


def set_lifetime(connection: sa.Connection, collection: str, lifetime: timedelta) -> None:
    made = sa.type_coerce(identifications.c.created_at, sa.BigInteger)
    own = identifications.update().where(identifications.c.collection == collection)
    connection.execute(own.values(expires_at=made + lifetime // MICROSECOND))


def remove_expired(connection: sa.Connection, limit: int) -> int:
    due = sa.select(identifications.c.id).where(identifications.c.expires_at <= now()).limit(limit)
    removal = identifications.delete().where(identifications.c.id.in_(due))
    return connection.execute(removal).rowcount
