"""Doors through an upgrade, a restore, a second replica and a database that takes no writes."""

import time
from contextlib import closing

import pytest
import sqlalchemy as sa

from mien_models.matching.search import RankedSubject
from mien_service.domain.collections import machine_zone
from mien_service.errors import Forbidden
from mien_service.inference.results import Outcome
from mien_service.operations import backup, collections, doors, keys, subjects
from mien_service.operations.admission import admit
from mien_service.operations.call import Call
from mien_service.operations.own_doors import door_for_camera, door_of_key
from mien_service.schemas.collections import CollectionSettings
from mien_service.schemas.doors import DoorChange, NewDoor
from mien_service.schemas.keys import KeyChange, NewKey
from mien_service.schemas.subjects import NewSubject, SubjectChange
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import schema
from mien_service.storage.database import Database
from mien_service.storage.settings_cache import FRESH_FOR
from tests.support.postgres import new_database

ONLY_IT = [{"group": "it"}]
RELEASED = """
INSERT INTO collections (name, max_fpir, keep_results_hours) VALUES ('gym', 0.001, 24);
INSERT INTO keys (id, sha256, name, scopes, collection, decision_only, created_at, revoked_at)
VALUES
    ('front', 'a', 'Front', '["identify"]', 'gym', false, 1, NULL),
    ('spare', 'b', 'Front', '["identify"]', 'gym', false, 2, NULL),
    ('cameras', 'c', 'Cameras', '["identify"]', NULL, false, 3, NULL),
    ('desk', 'd', 'Desk', '["identify", "enrol"]', NULL, false, 4, NULL),
    ('old', 'e', 'Old', '["identify"]', NULL, false, 5, 6);
INSERT INTO arrivals (number, id, created_at, collection, subject_id, door, key_id) VALUES
    (1, 'x', 7, 'gym', 'ada', 'Hall', 'cameras'), (2, 'y', 8, 'gym', 'ada', 'Porch', 'cameras')
"""


@pytest.fixture
def settings(backend, tmp_path):
    return Settings(data_dir=tmp_path, database_url=new_database(backend))


@pytest.fixture
def call(settings):
    with Service(settings) as service:
        yield Call.local(service)


def with_key(service, key_id):
    (key,) = (key for key in service.cache.current().keys.values() if key.id == key_id)
    return Call(service, key)


def refusal_at(service, key_id, subject_id):
    call = with_key(service, key_id)
    match = Outcome("match", RankedSubject(subject_id, "Ada", None, 9, {}))
    return admit(call, door_of_key(call, "default"), match).reason


def test_released_keys_keep_the_doors_that_they_used(settings):
    with closing(Database(settings.database)) as database, database.alter() as connection:
        schema.upgrade(connection, "0004")
        for statement in RELEASED.split(";"):
            connection.execute(sa.text(statement))
    with Service(settings) as service:
        found = doors.list_doors(Call.local(service), None).items
        assert [(door.name, door.collection, door.allow) for door in found] == [
            ("Cameras", "default", None),
            *((name, "gym", None) for name in ("Front", "Hall", "Porch")),
        ]
        assert found[1].time_zone == "UTC"
        front, spare, cameras, desk = (
            with_key(service, each) for each in ("front", "spare", "cameras", "desk")
        )
        assert door_of_key(front, "gym").id == door_of_key(spare, "gym").id == found[1].id
        assert door_of_key(desk, "gym") is None
        assert door_for_camera(cameras, "gym", "Porch").id == found[3].id
        with pytest.raises(Forbidden):
            door_for_camera(front, "gym", "Porch")


def test_a_new_collection_keeps_the_zone_that_the_machine_had(call, monkeypatch):
    monkeypatch.setattr("mien_service.domain.collections.get_localzone_name", lambda: "Asia/Tokyo")
    machine_zone.cache_clear()
    subjects.create_subject(call, NewSubject(subject="Ada"))
    monkeypatch.undo()
    machine_zone.cache_clear()
    assert collections.read_collection(call, "default").time_zone == "Asia/Tokyo"


def test_a_restore_opens_nothing_that_has_been_closed(call, tmp_path):
    ada, bo = (
        subjects.create_subject(call, NewSubject(subject=name, groups=groups)).subject_id
        for name, groups in (("Ada", ["it"]), ("Bo", []))
    )
    vault, hall, shed = (
        doors.create_door(call, NewDoor(name=n)) for n in ("Vault", "Hall", "Shed")
    )
    at_vault, moved, at_shed = (
        keys.issue_key(call, NewKey(name="Key", door_id=door.id)).id for door in (vault, hall, shed)
    )
    backup.back_up(call, tmp_path / "backup.zip")
    doors.change_door(call, vault.id, DoorChange(name="Safe", allow=ONLY_IT))
    keys.change_key(call, moved, KeyChange(door_id=vault.id, challenge="always"))
    doors.delete_door(call, shed.id)
    subjects.change_subject(call, ada, SubjectChange(groups=[]))
    collections.set_collection(call, "default", CollectionSettings(time_zone="Asia/Tokyo"))
    before = doors.list_doors(call, None)
    backup.restore(call, tmp_path / "backup.zip", replace=True)
    assert doors.list_doors(call, None) == before
    refusals = {
        refusal_at(call.service, key, who) for key in (at_vault, moved) for who in (ada, bo)
    }
    assert refusals == {"not_allowed"}
    assert with_key(call.service, at_shed).key.ended
    assert with_key(call.service, moved).key.challenge == "always"


def test_a_backup_brings_its_rules_to_a_new_database(call, tmp_path):
    bo = subjects.create_subject(call, NewSubject(subject="Bo")).subject_id
    door = doors.create_door(call, NewDoor(name="Vault", allow=ONLY_IT))
    key = keys.issue_key(call, NewKey(name="Key", door_id=door.id))
    backup.back_up(call, tmp_path / "backup.zip")
    with Service(Settings(data_dir=tmp_path / "new")) as service:
        keys.issue_key(Call.local(service), NewKey(name="Vault"))
        backup.restore(Call.local(service), tmp_path / "backup.zip", replace=False)
        assert refusal_at(service, key.id, bo) == "not_allowed"


def test_another_replica_follows_within_a_second_and_needs_no_write(call, settings):
    ada = subjects.create_subject(call, NewSubject(subject="Ada", groups=["it"])).subject_id
    door = doors.create_door(call, NewDoor(name="Vault", allow=ONLY_IT))
    key = keys.issue_key(call, NewKey(name="Key", door_id=door.id))
    with Service(settings) as replica:
        assert refusal_at(replica, key.id, ada) is None
        subjects.change_subject(call, ada, SubjectChange(groups=["sales"]))
        time.sleep(FRESH_FOR)
        with call.service.database.write():  # While it is held, nobody else can write.
            assert refusal_at(replica, key.id, ada) == "not_allowed"
