"""Who came before: the stored results, as each key may see them."""

import time

from mien_service.errors import NotFound
from mien_service.operations.call import Call
from mien_service.schemas.fields import Page
from mien_service.schemas.identifications import (
    Identification,
    IdentificationEntry,
    IdentificationQuery,
)
from mien_service.storage import identifications, result_queue


def read_identification(call: Call, result_id: str, collection: str | None) -> Identification:
    owner, collection = None if call.may("admin") else call.key.id, call.reach(collection)
    database = call.service.database

    def look() -> Identification | None:
        with database.read() as connection:
            return identifications.read(connection, result_id, collection, owner)

    call.service.results.flush()
    answer = look()
    if answer is None and database.shared:  # Another replica may be about to write it.
        time.sleep(3 * result_queue.DELAY)
        answer = look()
    if answer is None:
        raise NotFound("unknown_identification", "This key has no such result, or it has expired.")
    return as_shown_to(call, answer)


def list_identifications(call: Call, query: IdentificationQuery) -> Page[IdentificationEntry]:
    query = query.model_copy(update={"collection": call.reach(query.collection)})
    call.service.results.flush()
    with call.service.database.read() as connection:
        return identifications.page(connection, query)


def as_shown_to(call: Call, answer: Identification) -> Identification:
    if not call.key.decision_only:
        return answer
    faces = answer.faces and [seen.model_copy(update={"matches": None}) for seen in answer.faces]
    return answer.model_copy(update={"matches": None, "threshold": None, "faces": faces})
