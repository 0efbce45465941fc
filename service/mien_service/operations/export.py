"""A zip of all that is kept about a subject."""

import io
import json
import zipfile
from collections.abc import Iterator
from typing import IO

import sqlalchemy as sa

from mien_service.domain.arrivals import ArrivalFilter
from mien_service.domain.results import ResultFilter
from mien_service.operations.call import Call
from mien_service.operations.replies import reply
from mien_service.operations.subjects import existing, with_faces
from mien_service.schemas.arrivals import Arrival
from mien_service.schemas.fields import Reply
from mien_service.schemas.identifications import IdentificationEntry
from mien_service.storage import arrivals, faces, identifications, templates, versions


def export_subject(call: Call, subject_id: str, collection: str | None = None) -> bytes:
    call.service.arrivals.flush()
    call.service.results.flush()
    file = io.BytesIO()
    with (
        call.service.database.read() as connection,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        subject = with_faces(call, connection, subject_id, collection)
        archive.writestr("subject.json", subject.model_dump_json(indent=2))
        if imported := existing(connection, subject_id, None).imported:
            archive.writestr("imported.json", json.dumps(imported, indent=2))
        for name, entries in _lists(connection, subject_id).items():
            with archive.open(name, "w") as member:
                _write_list(entries, member)
        models = versions.every(connection)
        for face in subject.faces:
            if crop := faces.crop(connection, face.face_id):
                archive.writestr(f"faces/{face.face_id}.jpg", crop.jpeg)
            for model in models:
                for template in templates.of_face(connection, model, face.face_id):
                    archive.writestr(f"templates/{model}/{face.face_id}.bin", template)
    with call.service.database.write() as connection:
        call.record(connection, "subject.export", [subject_id])
    return file.getvalue()


def _lists(connection: sa.Connection, subject_id: str) -> dict[str, Iterator[Reply]]:
    def results(wanted: ResultFilter) -> Iterator[Reply]:
        for result in identifications.stream(connection, wanted):
            yield reply(IdentificationEntry, result)

    own = arrivals.stream(connection, ArrivalFilter(subject_id=subject_id, include_struck=True))
    return {
        "identifications.json": results(ResultFilter(subject_id=subject_id)),
        "failed-attempts.json": results(ResultFilter(nearest_id=subject_id, failed=True)),
        "arrivals.json": (reply(Arrival, arrival) for arrival in own),
    }


def _write_list(entries: Iterator[Reply], member: IO[bytes]) -> None:
    """One page of any length, which is in memory only compressed."""
    member.write(b'{"items": [')
    for index, entry in enumerate(entries):
        member.write(f"{',' if index else ''}\n{entry.model_dump_json()}".encode())
    member.write(b'\n], "next": null}\n')
