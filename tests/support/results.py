"""Made-up results and arrivals, written straight to the database."""

from datetime import timedelta

import sqlalchemy as sa

from mien_service.domain.results import CandidateRecord, DecisionRecord, ResultRecord
from mien_service.storage import identifications, tables
from mien_service.storage.tables import new_id, now

FACE = '{"box": [0, 0, 9, 9], "occluded": [], "points": {}, "confidence": 1}'


def result_for(ranked_ids, collection="default", age=timedelta(0)):
    matches = [CandidateRecord(rank, each, 5, {}) for rank, each in enumerate(ranked_ids, 1)]
    face = DecisionRecord("match", ranked_ids[0], FACE, matches)
    return ResultRecord(new_id(), "flexible-1", collection, now() - age, 3, "local", False, [face])


def add_results(database, count, ranked_ids, collection="default", age=timedelta(0)):
    with database.write() as connection:
        identifications.add(
            connection, [result_for(ranked_ids, collection, age) for _ in range(count)]
        )


def add_arrivals(database, visits, collection="default"):
    """Each visit is a subject's id, a time and a door. No cooldown applies."""
    with database.write() as connection:
        highest = connection.scalar(sa.select(sa.func.max(tables.arrivals.c.number))) or 0
        rows = [
            {"number": number, "id": new_id(), "subject_id": own, "created_at": at, "door": door}
            for number, (own, at, door) in enumerate(visits, highest + 1)
        ]
        connection.execute(
            tables.arrivals.insert().values(collection=collection, key_id="local"), rows
        )
