"""Telling when a door's camera goes offline, and when it is back."""

import math
import time
from datetime import datetime, timedelta

import sqlalchemy as sa

from mien_service.domain.cameras import SILENCE, Camera
from mien_service.operations.call import Call
from mien_service.operations.doors import existing_door
from mien_service.operations.events import announce_camera
from mien_service.runtime.logs import facts, log
from mien_service.service import Service
from mien_service.storage import cameras, doors
from mien_service.storage.tables import now

PRECISION = timedelta(seconds=2)
"""What is heard of a camera is written at most this often."""


class CameraMonitor:
    """Every replica has one. A change is found and announced in one transaction, so only once."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._read_at = self._judges_from = -math.inf

    def step(self) -> None:
        with self._service.database.read() as connection:
            if time.monotonic() - self._read_at > SILENCE.seconds / 2:
                # The service or its database was away, so silence says nothing of a camera yet.
                self._judges_from = time.monotonic() + SILENCE.seconds
            self._read_at = time.monotonic()
            if not any(_is_due(*change) for change in self._changes(connection).values()):
                return
        with self._service.database.write() as connection:
            known = doors.every(connection)
            for door_id, (stored, camera) in self._changes(connection).items():
                if door_id not in known:
                    continue
                cameras.store(connection, door_id, camera)
                if stored is None or stored.state != camera.state:
                    announce_camera(connection, known[door_id], camera.is_online, camera.fault)
                    about = facts(door_id=door_id, fault=camera.fault)
                    log.warning(f"A door's camera is {camera.state}.", extra=about)
                    self._service.events_waiting.set()

    def _changes(self, connection: sa.Connection) -> dict[str, tuple[Camera | None, Camera]]:
        """By door id: the camera as it is stored, and as it is now."""
        news, stored, moment = self._service.cameras, cameras.every(connection), now()
        pictures, faults = news.pictures.copy(), news.faults.copy()
        changes = {}
        for door_id in self._service.cache.last().doors:
            picture_at = pictures.get(door_id)
            fault, fault_at = faults.get(door_id, (None, None))
            camera = stored.get(door_id)
            if camera is None and _is_recent(picture_at):
                camera = Camera("online", moment)
            elif camera is None and _is_recent(fault_at):
                camera = Camera("offline", moment)
            elif camera is None:
                continue
            if picture_at:
                camera = camera.with_picture(picture_at)
            if fault and fault_at:
                camera = camera.with_report(fault, fault_at)
            if time.monotonic() > self._judges_from or not camera.is_online:
                camera = camera.judged(moment)
            if camera != stored.get(door_id):
                changes[door_id] = stored.get(door_id), camera
        return changes


def forget_camera(call: Call, door_id: str) -> None:
    with call.service.database.write() as connection:
        existing_door(connection, door_id, call.reach())
        cameras.remove(connection, door_id)
        call.record(connection, "camera.forget", [door_id])


def _is_recent(moment: datetime | None) -> bool:
    return moment is not None and now() - moment < SILENCE


def _is_due(stored: Camera | None, camera: Camera) -> bool:
    return (
        stored is None
        or stored.state != camera.state
        or stored.fault != camera.fault
        or max(stored.picture_at, stored.reported_at) < now() - PRECISION
    )
