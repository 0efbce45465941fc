"""Looking at enrolled photos."""

from mien_service.domain.subjects import FaceRecord
from mien_service.errors import NotFound
from mien_service.operations.call import Call
from mien_service.storage import faces


def list_faces(
    call: Call,
    collection: str | None = None,
    subject: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> tuple[list[FaceRecord], int]:
    """Some of the faces, oldest first, and how many there are in all."""
    choice = faces.chosen(call.collection(collection), subject=subject)
    with call.service.database.read() as connection:
        return faces.read(connection, choice, offset, limit), faces.count(connection, choice)


def read_face(call: Call, face_id: str, collection: str | None = None) -> FaceRecord:
    with call.service.database.read() as connection:
        for face in faces.read(connection, faces.chosen(call.reach(collection), ids=[face_id])):
            return face
    raise NotFound("unknown_face", "No face has this id.")


def read_crop(call: Call, face_id: str, collection: str | None = None) -> bytes:
    call.require("admin")
    read_face(call, face_id, collection)
    with call.service.database.write() as connection:
        crop = faces.crop(connection, face_id)
        if crop is None:
            raise NotFound("unknown_face", "This face has no stored crop.")
        call.record(connection, "face.view", [face_id])
    return crop.jpeg
