"""What is stored of a match at a door, and for how long."""

import io
import json
import random
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from mien_models.matching.search import RankedSubject
from mien_service.domain.arrivals import NewArrival
from mien_service.domain.doors import DoorRecord
from mien_service.errors import NotFound
from mien_service.operations import backup, collections, duplicates, erase, keys, subjects
from mien_service.operations.arrivals import list_arrivals, list_presence, record_arrival
from mien_service.operations.call import Call
from mien_service.operations.corrections import add_entry, strike_entry
from mien_service.operations.export import export_subject
from mien_service.operations.identifications import (
    list_identifications,
    read_identification,
    remember_attempt,
)
from mien_service.operations.maintenance import maintenance
from mien_service.schemas.arrivals import ArrivalQuery, Correction, NewEntry, PresenceQuery
from mien_service.schemas.collections import CollectionSettings
from mien_service.schemas.identifications import IdentificationQuery
from mien_service.schemas.keys import KeyChange, NewKey
from mien_service.schemas.subjects import Merge, NewSubject
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import arrival_queue, arrivals, retention, tables
from mien_service.storage.cipher import Cipher
from mien_service.storage.tables import new_id, now
from mien_service.storage.tables.results import corrections, presence
from tests.support.disk import bytes_in, small_disk
from tests.support.postgres import new_database
from tests.support.results import add_arrivals
from tests.support.server import eventually

DAY = timedelta(days=1)
DOOR = """
import sys
from mien_service.domain.doors import DoorRecord
from mien_service.operations.arrivals import record_arrival
from mien_service.operations.call import Call
from mien_service.service import Service
from mien_service.settings import Settings

call = Call.local(Service(Settings(database_url=sys.argv[1])))
for number in range(500):
    door = DoorRecord("id", f"Door {number}", "gym", None)
    if (receipt := record_arrival(call, "gym", sys.argv[2], door)).stored:
        print(receipt.id, flush=True)
"""


@pytest.fixture(autouse=True)
def patient_doors(monkeypatch):
    monkeypatch.setattr(arrival_queue, "PATIENCE", 120)


@pytest.fixture
def call(backend, tmp_path):
    with Service(Settings(data_dir=tmp_path, database_url=new_database(backend))) as service:
        call = Call.local(service)
        webhook = {"kind": "webhook", "url": "http://127.0.0.1/never-called", "events": ["arrival"]}
        with service.write() as connection:
            connection.execute(
                tables.events.targets.insert(), webhook | {"fresh_seconds": 9, "send_late": False}
            )
        yield call


def enrolled(call, name="Ada"):
    return subjects.create_subject(call, NewSubject(subject=name, collection="gym")).subject_id


def arrive(call, subject_id, door="Front", direction=None):
    return record_arrival(call, "gym", subject_id, DoorRecord("id", door, "gym", now(), direction))


def configure(call, **settings):
    collections.set_collection(call, "gym", CollectionSettings(**settings))


def listed(call, **filters):
    return list_arrivals(call, ArrivalQuery(**filters)).items


def rows(call, table):
    with call.service.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def test_a_cooldown_is_for_one_person_at_one_door(call):
    ada, grace = enrolled(call), enrolled(call, "Grace")
    visits = [(ada, "Front"), (ada, "Front"), (ada, "Back"), (grace, "Front")]
    first, again, *others = (arrive(call, *visit) for visit in visits)
    assert again == first.model_copy(update={"repeat": True})
    assert all(one.stored and not one.repeat for one in (first, *others))
    assert [one.id for one in listed(call)] == [one.id for one in (first, *others)][::-1]
    assert rows(call, tables.events.deliveries) == 3
    configure(call, cooldown_seconds=0)
    assert not arrive(call, ada, "Front").repeat


@pytest.mark.parametrize("writable", [True, False])
def test_somebody_who_turns_back_within_the_cooldown_is_inside(call, monkeypatch, writable):
    ada, front, back = enrolled(call), ("Front", "in"), ("Exit", "out")
    arrive(call, ada, *front)
    with ExitStack() as stack:
        if not writable:
            monkeypatch.setattr(arrival_queue, "PATIENCE", 0.01)
            stack.enter_context(
                stack.enter_context(Service(call.service.settings)).database.write()
            )
        doors = [("Lab", None), front, back, front, back, front, front]
        receipts = [arrive(call, ada, *door) for door in doors]
    assert [one.repeat for one in receipts] == [False, True, False, False, False, False, True]
    call.service.arrivals.flush()
    [present] = list_presence(call, PresenceQuery()).items
    assert (present.since, present.door) == (receipts[-1].created_at, "Front")


def test_a_cooldown_ends_and_a_write_may_be_repeated(call):
    ada, start = enrolled(call), now()
    made = [
        NewArrival(new_id(), start + timedelta(seconds=seconds), "gym", ada, "Front", "local")
        for seconds in (0, 59, 60, 119)
    ]
    with call.service.write() as connection:
        standing = [arrivals.add(connection, one).id for one in (*made, made[0], made[2])]
    assert standing == [made[index].id for index in (0, 0, 2, 2, 0, 2)]
    assert rows(call, tables.arrivals) == rows(call, tables.events.deliveries) == 2


def test_replicas_that_see_somebody_at_once_store_one_arrival(call):
    people = [enrolled(call, f"Person {number}") for number in range(4)]
    with Service(call.service.settings) as other, ThreadPoolExecutor(8) as threads:
        seen = [(each, person) for person in people for each in (call, Call.local(other)) * 4]
        receipts = list(threads.map(lambda one: arrive(one[0], one[1]), seen))
    assert sum(not receipt.repeat for receipt in receipts) == len(people)
    assert {receipt.id for receipt in receipts} == {one.id for one in listed(call)}


def test_a_kill_loses_no_acknowledged_arrival_and_parts_none_from_its_event(call):
    command = [sys.executable, "-c", DOOR, call.service.settings.database, enrolled(call)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as door:
        acknowledged = [door.stdout.readline().strip() for _ in range(20)]
        door.kill()
        acknowledged += door.stdout.read().split()
    with call.service.database.read() as connection:
        stored, events = (
            set(connection.scalars(sa.select(table.c.id)))
            for table in (tables.arrivals, tables.events.deliveries)
        )
    assert set(acknowledged) <= stored == events


@pytest.mark.parametrize("setting", ["keep_results_hours", "keep_arrivals_days"])
def test_a_collection_that_keeps_none_still_has_its_events_and_cooldown(call, setting):
    ada = enrolled(call)
    configure(call, **{setting: 0})
    assert [arrive(call, ada).repeat for _ in "ab"] == [False, True]
    assert (rows(call, tables.arrivals), rows(call, tables.events.deliveries)) == (0, 1)


def test_arrivals_are_kept_90_days_and_do_not_come_back(call):
    ada = enrolled(call)
    add_arrivals(
        call.service.database, [(ada, now() - n * DAY, f"{n}") for n in (1, 89, 91)], "gym"
    )
    assert [one.door for one in listed(call)] == ["1", "89"]
    configure(call, keep_arrivals_days=30)
    configure(call, keep_arrivals_days=365)
    assert [one.door for one in listed(call)] == ["1"]
    add_arrivals(call.service.database, [(enrolled(call, "Grace"), now() - 91 * DAY, "")], "other")
    with maintenance(call.service):
        eventually(lambda: rows(call, tables.arrivals) == 1)


def test_an_erasure_takes_arrivals_and_pending_events_before_it_replies(call, tmp_path):
    ada, grace = enrolled(call), enrolled(call, "Grace")
    visits = [(ada, now(), "Only Ada's door")] * (2 * retention.BATCH + 1)
    add_arrivals(call.service.database, visits, "gym")
    for person in (ada, grace):
        arrive(call, person)
    assert erase.erase_subject(call, ada)
    for table in (tables.arrivals, tables.cooldowns, tables.events.deliveries):
        assert rows(call, table) == 1
    assert b"Only Ada's door" not in bytes_in(tmp_path)
    assert not arrive(call, ada).stored
    assert [one.subject for one in listed(call)] == ["Grace"]


def test_a_collection_is_erased_with_its_arrivals(call):
    people = [enrolled(call, f"Person {number}") for number in range(3)]
    add_arrivals(call.service.database, [(one, now(), "Front") for one in people] * 300, "gym")
    collections.erase_collection(call, "gym")
    assert listed(call) == []
    with maintenance(call.service):
        eventually(lambda: not rows(call, tables.erasures))
    assert rows(call, tables.arrivals) == 0


def test_a_restore_keeps_arrivals_and_redoes_erasures_and_merges(call, tmp_path):
    ada, twin, grace = (enrolled(call, name) for name in ("Ada", "Twin", "Grace"))
    receipts = [arrive(call, person) for person in (ada, twin, grace)]
    backup.back_up(call, tmp_path / "backup.zip")
    duplicates.merge(call, twin, Merge(into=ada, force=True))
    erase.erase_subject(call, grace)
    before = listed(call)
    assert [(one.id, one.subject) for one in before] == [(r.id, "Ada") for r in receipts[1::-1]]
    backup.restore(call, tmp_path / "backup.zip", replace=True)
    assert listed(call) == before
    assert (rows(call, tables.arrivals), rows(call, tables.events.deliveries)) == (2, 0)


def test_reasons_are_encrypted_exported_restored_and_erased(backend, tmp_path):
    (key := tmp_path / "key").write_bytes(random.Random(0).randbytes(32))
    data, database = tmp_path / "data", new_database(backend)
    with Service(
        Settings(data_dir=data, database_url=database, encryption_key_file=key)
    ) as service:
        call = Call.local(service)
        ada, grace = enrolled(call), enrolled(call, "Grace")
        *_, mistake = (
            add_entry(call, NewEntry(subject_id=own, direction=direction, reason="At the dentist"))
            for own, direction in ((grace, "in"), (ada, "in"), (ada, "out"))
        )
        strike_entry(call, mistake.id, Correction(reason="Not the dentist"))
        assert b"dentist" not in bytes_in(data)
        backup.back_up(call, tmp_path / "backup.zip")
        erase.erase_subject(call, grace)
        backup.restore(
            call, tmp_path / "backup.zip", Cipher(service.settings.encryption_key), replace=True
        )
        assert [one.subject for one in list_presence(call, PresenceQuery()).items] == ["Ada"]
        assert (rows(call, corrections), rows(call, presence)) == (2, 1)
        archive = zipfile.ZipFile(io.BytesIO(export_subject(call, ada)))
        exported = json.loads(archive.read("arrivals.json"))["items"]
        assert [one["struck_reason"] for one in exported] == ["Not the dentist", None]


def test_a_restore_leaves_no_door_less_strict(call, tmp_path):
    door = keys.issue_key(call, NewKey(name="Side", require_live=False, allow_unsure=True))
    backup.back_up(call, tmp_path / "backup.zip")
    strict = keys.change_key(call, door.id, KeyChange(require_live=True, allow_unsure=False))
    backup.restore(call, tmp_path / "backup.zip", replace=True)
    assert keys.list_keys(call).items == [strict]


def test_a_door_does_not_wait_for_a_long_write(call, monkeypatch):
    ada = enrolled(call)
    monkeypatch.setattr(arrival_queue, "PATIENCE", 0.05)
    with Service(call.service.settings) as other, other.database.write():
        first, again = (arrive(call, ada) for _ in "ab")
    assert (first.stored, first.repeat, again.stored, again.repeat) == (False, False, False, True)
    (stored,) = eventually(lambda: listed(call))
    assert (stored.id, stored.created_at) == (first.id, first.created_at)


def test_arrivals_on_a_full_disk_are_written_once_there_is_room(tmp_path):
    with ExitStack() as stack:
        disk = stack.enter_context(small_disk(tmp_path, 32))
        call = Call.local(stack.enter_context(Service(Settings(data_dir=tmp_path / "data"))))
        ada = enrolled(call)
        call.service.database.scrub()
        disk.fill()
        receipt = arrive(call, ada)
        assert not receipt.stored
        disk.make_room()
        with maintenance(call.service):
            assert [one.id for one in eventually(lambda: listed(call))] == [receipt.id]


def test_a_face_in_the_background_is_filed_under_nobody(call):
    faint = [RankedSubject(enrolled(call), "Ada", None, 0.4, {})]
    for reason in ("no_one_close", "poor_photo", "spoof"):
        remember_attempt(call, "gym", "hybrid-1", 3, reason=reason, ranking=faint, door="Front")
    found = list_identifications(call, IdentificationQuery()).items
    assert [(one.nearest_id, one.nearest) for one in found] == [(None, None)] * 3


def test_failed_attempts_are_listed_by_their_nearest_subject_and_erased_with_them(call):
    ada = enrolled(call)
    door = replace(call, key=replace(call.key, name="Front", scopes=["identify"]))
    near = [RankedSubject(ada, "Ada", None, 2.5, {})]
    remember_attempt(door, "gym", "hybrid-1", 3, reason="no_face", door="Front")
    remember_attempt(door, "gym", "hybrid-1", 3, reason="spoof", ranking=near, door="Back")
    remember_attempt(call, "gym", "hybrid-1", 3, reason="no_one_close", ranking=near)
    remember_attempt(
        door, "gym", "hybrid-1", 2, reason=None, decision="match", ranking=near, door="Front"
    )

    def attempts(**filters):
        found = list_identifications(call, IdentificationQuery(**filters)).items
        return [(one.reason, one.door, one.subject, one.nearest, one.score) for one in found]

    match, tried, spoof, faceless = attempts()
    assert match == (None, "Front", "Ada", "Ada", 2.5)
    assert spoof == ("spoof", "Back", None, "Ada", 2.5)
    assert faceless == ("no_face", "Front", None, None, None)
    assert attempts(nearest_id=ada) == [match, tried, spoof]
    assert attempts(failed=True, at_door=True) == [spoof, faceless]
    assert attempts(reason="no_face") == attempts(door="Front", failed=True) == [faceless]
    with pytest.raises(NotFound, match="no face"):
        read_identification(
            call, list_identifications(call, IdentificationQuery()).items[3].id, None
        )

    receipt = arrive(door, ada)
    archive = zipfile.ZipFile(io.BytesIO(export_subject(call, ada)))
    assert [one["id"] for one in json.loads(archive.read("arrivals.json"))["items"]] == [receipt.id]
    assert len(json.loads(archive.read("failed-attempts.json"))["items"]) == 2

    erase.erase_subject(call, ada)
    assert attempts(reason="spoof") == [("spoof", "Back", None, None, None)]
    with call.service.database.read() as connection:
        assert ada not in str(connection.execute(tables.identifications.select()).all())
