"""A zip of all that is kept about a subject."""

import io
import zipfile
from typing import IO

import sqlalchemy as sa

from mien_service.domain.results import ResultFilter
from mien_service.operations.call import Call
from mien_service.operations.replies import reply
from mien_service.operations.subjects import with_faces
from mien_service.schemas.identifications import IdentificationEntry
from mien_service.storage import faces, identifications, templates, versions


def export_subject(call: Call, subject_id: str, collection: str | None = None) -> bytes:
    call.service.results.flush()
    file = io.BytesIO()
    with (
        call.service.database.read() as connection,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        subject = with_faces(connection, subject_id, call.reach(collection))
        archive.writestr("subject.json", subject.model_dump_json(indent=2))
        with archive.open("identifications.json", "w") as member:
            _write_results(connection, subject_id, member)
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


def _write_results(connection: sa.Connection, subject_id: str, member: IO[bytes]) -> None:
    """One page of any length, which is in memory only compressed."""
    member.write(b'{"items": [')
    results = identifications.stream(connection, ResultFilter(subject_id=subject_id))
    for index, result in enumerate(results):
        entry = reply(IdentificationEntry, result).model_dump_json()
        member.write(f"{',' if index else ''}\n{entry}".encode())
    member.write(b'\n], "next": null}\n')
