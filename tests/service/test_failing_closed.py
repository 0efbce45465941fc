"""Keys that change under a request, and what is left when everybody is erased."""

from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import pytest

from mien_service.domain.arrivals import NewArrival
from mien_service.errors import Unauthenticated
from mien_service.operations import doors, erase, keys, subjects
from mien_service.operations.call import Call
from mien_service.operations.identify import identify
from mien_service.operations.own_doors import door_of_key
from mien_service.operations.verify import verify
from mien_service.schemas.doors import NewDoor
from mien_service.schemas.identifications import IdentifyRequest, VerifyRequest
from mien_service.schemas.keys import KeyChange, NewKey
from mien_service.schemas.subjects import NewSubject, SubjectChange
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import arrival_queue, traces
from mien_service.storage.tables import now


@pytest.fixture
def call(tmp_path):
    with Service(Settings(data_dir=tmp_path)) as service:
        yield Call.local(service)


def with_key(call, key_id):
    (key,) = (key for key in call.service.cache.current().keys.values() if key.id == key_id)
    return Call(call.service, key)


def test_a_key_that_ends_during_its_upload_opens_nothing(call):
    key = keys.issue_key(call, NewKey(name="Vault"))
    uploading = with_key(call, key.id)
    doors.delete_door(call, key.door_id)
    with pytest.raises(Unauthenticated):
        identify(uploading, IdentifyRequest(image=b"photo"))
    with pytest.raises(Unauthenticated):
        verify(uploading, VerifyRequest(image=b"photo", subject="Ada"))
    assert doors.list_doors(call, None).items == []


@pytest.mark.parametrize("operation", [identify, verify])
def test_a_key_that_ends_while_its_clip_is_read_opens_nothing(call, monkeypatch, operation):
    key = keys.issue_key(call, NewKey(name="Vault"))
    version = SimpleNamespace(name="flexible-1")
    worker = SimpleNamespace(version=version, run=lambda job: keys.revoke_key(call, key.id))
    monkeypatch.setattr(Call, "worker", lambda *_: nullcontext(worker))
    request = IdentifyRequest if operation is identify else partial(VerifyRequest, other_image=b"B")
    with pytest.raises(Unauthenticated):
        operation(with_key(call, key.id), request(video=b"clip"))


def test_a_key_that_is_changed_during_its_upload_follows_the_change(call):
    key = keys.issue_key(call, NewKey(name="Hall", require_live=False))
    uploading, vault = with_key(call, key.id), doors.create_door(call, NewDoor(name="Vault"))
    keys.change_key(call, key.id, KeyChange(door_id=vault.id, require_live=True))
    assert door_of_key(uploading.renewed(), "default").id == vault.id
    assert uploading.renewed().key.needs_live()


@pytest.mark.parametrize("field", ["door_id", "other_door_ids"])
def test_a_key_that_gets_its_first_door_gets_a_doors_defaults(call, field):
    vault = doors.create_door(call, NewDoor(name="Vault", allow=[]))
    key = keys.issue_key(call, NewKey(name="Desk", scopes=["identify", "arrivals"]))
    changed = keys.change_key(call, key.id, KeyChange(**{field: vault.id}))
    assert (changed.door, changed.other_door_ids) == ("Vault", [])
    assert (changed.require_live, changed.decision_only) == (True, True)


def test_a_key_that_gets_its_first_door_keeps_what_was_chosen(call):
    vault = doors.create_door(call, NewDoor(name="Vault"))
    desk = NewKey(name="Desk", scopes=["identify", "arrivals"], require_live=False)
    change = KeyChange(door_id=vault.id, decision_only=False)
    changed = keys.change_key(call, keys.issue_key(call, desk).id, change)
    assert (changed.require_live, changed.decision_only) == (False, False)


def test_erasing_everybody_leaves_traces_that_lead_to_nobody_and_expire(call, monkeypatch):
    ada = subjects.create_subject(call, NewSubject(subject="Ada")).subject_id
    subjects.change_subject(call, ada, SubjectChange(subject="Augusta"))
    erase.erase_everybody(call, None)
    names = [traces.of_name("Ada"), traces.of_name("Augusta")]
    with call.service.database.read() as connection:
        assert traces.look_up(connection, "default", names) == dict.fromkeys(names)
        monkeypatch.setattr(traces, "now", lambda: now() + traces.ERASED_FOR)
        assert len(traces.overdue(connection)) == 2


def test_an_arrival_that_cannot_even_wait_is_logged(call, monkeypatch, caplog):
    monkeypatch.setattr(arrival_queue, "BACKLOG", 0)
    arrival = NewArrival("id", now(), "default", "ada", "Vault", "key")
    assert not call.service.arrivals.record(arrival, timedelta(0)).stored
    assert "An arrival is lost" in caplog.text
