"""The state of each door's camera, and what this replica has heard of it since."""

from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa

from mien_service.domain.cameras import Camera, CameraFault
from mien_service.storage.tables import now
from mien_service.storage.tables.cameras import cameras


class CameraNews:
    """By door id, in memory, so that no frame waits for a write."""

    def __init__(self) -> None:
        self.pictures: dict[str, datetime] = {}
        self.faults: dict[str, tuple[CameraFault, datetime]] = {}

    def note_picture(self, door_id: str) -> None:
        self.pictures[door_id] = now()

    def note_fault(self, door_id: str, fault: CameraFault) -> None:
        self.faults[door_id] = fault, now()


def every(connection: sa.Connection) -> dict[str, Camera]:
    """By door id. A door that has never had a camera is left out."""
    rows = (row._asdict() for row in connection.execute(cameras.select()))
    return {row.pop("door_id"): Camera(**row) for row in rows}


def store(connection: sa.Connection, door_id: str, camera: Camera) -> None:
    remove(connection, door_id)
    connection.execute(cameras.insert(), {"door_id": door_id, **asdict(camera)})


def remove(connection: sa.Connection, door_id: str) -> None:
    connection.execute(cameras.delete().filter_by(door_id=door_id))
