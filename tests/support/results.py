"""Made-up results, written straight to the database."""

from datetime import timedelta

from mien_service.domain.results import CandidateRecord, DecisionRecord, ResultRecord
from mien_service.storage import identifications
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
