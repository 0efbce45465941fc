"""Checking an installation, for `mien doctor` and the console's first page."""

import ctypes
import shutil
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple, TypeAlias, get_args

import sqlalchemy as sa

from mien_service.domain.audit import AuditFilter
from mien_service.domain.cameras import OfflineCause
from mien_service.domain.events import TargetKind
from mien_service.operations.call import Call
from mien_service.operations.doors import list_doors
from mien_service.operations.models import list_versions
from mien_service.schemas.doctor import Check, Finding, Level
from mien_service.schemas.fields import Page
from mien_service.storage import audit, cameras, collections, encryption, outbox, registry, targets
from mien_service.storage.tables import now

BACKUP_AGE = timedelta(days=7)
LITTLE_ROOM, NO_ROOM = 2**30, 2**26
CLOCK_ERROR = timedelta(seconds=2)
OFFLINE_ADVICE: dict[OfflineCause, str] = {
    "no_picture": "No picture comes from it. Check its power and network, and the watcher's log.",
    "frozen": "Its picture is frozen. Restart the camera, or the recorder that it goes through.",
    "black": "Its picture is black. Check the light and the lens.",
    "no_watcher": "Nothing is watching it. Start the service, `mien watch` or the door's kiosk.",
    "unsteady": "Its pictures come and go. Check its power and its network.",
}
KEEP_TIME = "Turn on time synchronisation, as with `timedatectl set-ntp true`."


class Flaw(NamedTuple):
    level: Level
    detail: str
    advice: str


Examination: TypeAlias = Callable[[Call], Iterator[Flaw]]


def examine(call: Call) -> Page[Finding]:
    """At least one finding of each check, with the worst first."""
    findings = []
    for check, (examination, when_fine) in _CHECKS.items():
        found = [Finding(check=check, **flaw._asdict()) for flaw in examination(call)]
        findings += found or [Finding(check=check, level="ok", detail=when_fine, advice=None)]
    findings.sort(key=lambda finding: get_args(Level).index(finding.level))
    return Page(items=findings, next=None)


def _model(call: Call) -> Iterator[Flaw]:
    listed = list_versions(call)
    active = next((version for version in listed.items if version.state == "active"), None)
    if active is None:
        advice = "Start the service. `mien models list` shows how far an upgrade is."
        yield Flaw("problem", "No model version is active.", advice)
        return
    if active.notice:
        lack = "is not a hybrid version" if active.liveness else "has no liveness check"
        detail = f"{active.name} {lack}. {listed.installing.summary if listed.installing else ''}"
        yield Flaw("warning" if active.liveness else "problem", detail.strip(), active.notice)
    if active.lost:
        detail = f"{active.name} can read no photo of {len(active.lost)} of the people."
        yield Flaw("warning", detail, "`mien models list` names them. Enrol another photo of each.")
    for worker in call.service.workers.running():
        if worker.fault and not worker.ready:
            yield Flaw("problem", f"{worker.version.name} cannot run.", worker.fault.detail)


def _doors(call: Call) -> Iterator[Flaw]:
    snapshot = call.service.cache.current()
    active = registry.answering(snapshot.versions)
    with call.service.database.read() as connection:
        sizes = collections.sizes(connection)
    for door in list_doors(call, None).items:
        keys = [key for key in snapshot.keys.values() if door.id in key.door_ids and not key.ended]
        groups = {rule.group for rule in door.allow or ()}
        shut = f"{door.name} in {door.collection} cannot open"
        if not keys:
            advice = "Make one with `mien keys create NAME --door DOOR`, or delete the door."
            yield Flaw("warning", f"{shut} by itself: it has no valid key.", advice)
        elif not sizes.get(door.collection):
            advice = "Enrol people there, or move the door to their collection."
            yield Flaw("problem", f"{shut}: nobody is enrolled in its collection.", advice)
        elif door.allow is not None and groups <= set(door.empty_groups):
            advice = "Put people in its groups, or change its rules."
            yield Flaw("problem", f"{shut}: its rules admit nobody.", advice)
        elif active and not active.card.liveness and all(key.needs_live() for key in keys):
            detail = f"{shut}, except as a kiosk: {active.name} cannot check for a live face."
            yield Flaw("problem", detail, "Activate a version that has the liveness check.")


def _cameras(call: Call) -> Iterator[Flaw]:
    with call.service.database.read() as connection:
        stored = cameras.every(connection)
    for door in call.service.cache.current().doors.values():
        # Judged again, since no replica may be running.
        if door.id in stored and (camera := stored[door.id].judged(now())).fault:
            detail = f"The camera of {door.name} has been offline since {_shown(camera.since)}."
            yield Flaw("problem", detail, OFFLINE_ADVICE[camera.fault])


def _targets(call: Call) -> Iterator[Flaw]:
    nouns: dict[TargetKind, str] = {"webhook": "webhook", "mqtt": "MQTT broker"}
    with call.service.database.read() as connection:
        for target in targets.every(connection):
            # What is pending waits behind the one that fails, and has no error of its own.
            waiting = outbox.count_pending(connection, target.id)
            latest = outbox.page(connection, target.id, None, min(waiting + 1, 1000)).items
            errors = {one.attempted_at: one.error for one in latest if one.attempted_at}
            if errors and (error := errors[max(errors)]):
                detail = f"The {nouns[target.kind]} {target.name or target.id} fails: {error}"
                advice = "Check the receiver, then send a test from the console's Events page."
                yield Flaw("problem", detail, advice)


def _encryption(call: Call) -> Iterator[Flaw]:
    settings = call.service.settings
    with call.service.database.read() as connection:
        is_encrypted = encryption.fingerprint(connection) is not None
    if not (is_encrypted and (key_file := settings.encryption_key_file)):
        advice = (
            "Set MIEN_ENCRYPTION_KEY_FILE to a file of 32 random bytes, and run `mien encrypt`."
        )
        yield Flaw("warning", "Names and faces are stored and backed up unencrypted.", advice)
    elif key_file.resolve().is_relative_to(settings.data_dir.resolve()):
        advice = "Move it elsewhere, so that a copy of the folder cannot be read."
        yield Flaw("warning", "The encryption key is in the data folder.", advice)
    elif key_file.stat().st_mode & 0o004:
        yield Flaw("warning", "Every user may read the encryption key.", f"`chmod o-r {key_file}`")


def _backup(call: Call) -> Iterator[Flaw]:
    with call.service.database.read() as connection:
        last = audit.last_backup(connection)
    if last is None or now() - last > BACKUP_AGE:
        detail = f"The last backup was at {_shown(last)}." if last else "No backup has been taken."
        yield Flaw("warning", detail, "Run `mien backup FILE` daily, and keep the file elsewhere.")


def _disk(call: Call) -> Iterator[Flaw]:
    folder = call.service.settings.data_dir.absolute()
    free = shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free
    if free < LITTLE_ROOM:
        detail = f"The disk of {folder} has {free // 10**6} MB free."
        advice = "Free some space. On a full disk no arrival or enrolment is stored."
        yield Flaw("problem" if free < NO_ROOM else "warning", detail, advice)


def _clock(call: Call) -> Iterator[Flaw]:
    """Dates, doors' hours and the freshness of events all depend on it."""
    with call.service.database.read() as connection:
        written = [
            entry.created_at for entry in audit.page(connection, AuditFilter(), None, 1).items
        ]
        before = now()
        theirs = _database_time(connection) or before
    if any(moment > now() + CLOCK_ERROR for moment in written):
        detail = f"The clock is behind the audit log's last entry, of {_shown(written[0])}."
        yield Flaw("problem", detail, KEEP_TIME)
    elif not before - CLOCK_ERROR < theirs < now() + CLOCK_ERROR:
        detail = f"The clock is {abs(theirs - before).total_seconds():.0f} s off the database's."
        yield Flaw("problem", detail, KEEP_TIME)
    elif _is_unsynchronised():
        yield Flaw("warning", "Nothing keeps the clock right.", KEEP_TIME)


def _is_unsynchronised() -> bool:
    """Only Linux tells. Given zeros, `adjtimex` reads the clock's state and changes nothing."""
    timex, time_error = ctypes.create_string_buffer(256), 5
    return sys.platform == "linux" and int(ctypes.CDLL(None).adjtimex(timex)) == time_error


def _database_time(connection: sa.Connection) -> datetime | None:
    is_elsewhere = connection.dialect.name == "postgresql"
    return connection.scalar(sa.select(sa.func.clock_timestamp())) if is_elsewhere else None


def _shown(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"


_CHECKS: dict[Check, tuple[Examination, str]] = {
    "model": (_model, "A hybrid version is active, with its liveness check."),
    "doors": (_doors, "No door is shut to everybody."),
    "cameras": (_cameras, "No camera is offline."),
    "targets": (_targets, "No webhook or broker is failing."),
    "encryption": (_encryption, "Names, faces and backups are encrypted."),
    "backup": (_backup, f"A backup was taken in the last {BACKUP_AGE.days} days."),
    "disk": (_disk, "The data folder's disk has room."),
    "clock": (_clock, "Nothing is wrong with the clock."),
}
