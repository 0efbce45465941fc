import hashlib
import os
import random
import signal
import stat
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from mien_service.errors import Conflict, Invalid
from mien_service.operations import backup, duplicates, erase, subjects
from mien_service.operations.call import Call
from mien_service.runtime.files import written_whole
from mien_service.schemas.subjects import Merge, NewSubject, SubjectChange
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import faces, tables, traces
from mien_service.storage.schema import migrate
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.migrations import add_migration
from tests.support.postgres import new_database
from tests.support.server import MIEN, Server, eventually

LARGE = 64 * 2**20


@pytest.fixture
def url(backend):
    return new_database(backend)


@pytest.fixture
def call(url, tmp_path):
    with Service(Settings(data_dir=tmp_path / "data", database_url=url)) as service:
        yield Call.local(service)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "backup.zip"


def enrolled(call, name, *digests, **details):
    subject_id = subjects.create_subject(call, NewSubject(subject=name, **details)).subject_id
    add_photos(call, subject_id, *digests)
    return subject_id


def add_photos(call, subject_id, *digests):
    with call.service.write() as connection:
        return [faces.add(connection, subject_id, d, faces.Crop(b"", (0, 0))) for d in digests]


def photos(call):
    """Each subject's name, and the digests of their photos as one word."""
    with call.service.database.read() as connection:
        everybody = connection.execute(sa.select(*tables.subjects.c["id", "name"])).all()
        return {name: "".join(sorted(faces.by_digest(connection, own))) for own, name in everybody}


def test_a_backup_moves_everything_and_a_restore_undoes_no_erasure(
    server, backend, collection, tmp_path
):
    source = server.api(collection)
    ids = [ok(source.enrol(str(person), photo(person)))["subject_id"] for person in range(3)]
    key = ok(source.post("/keys", json={"name": "Door"}))
    result = ok(source.identify(photo(0)))
    ok(source.get(f"/identifications/{result['id']}"))
    file = tmp_path / "backup.zip"
    server.run("backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    target = Server(tmp_path, database_url=new_database(backend))
    target.run("restore", file)
    with target:
        api, door = target.api(collection), target.api(collection, key["key"])
        assert ok(door.identify(photo(0)))["matches"] == result["matches"]
        assert ok(api.get(f"/identifications/{result['id']}")) == result

        target.run("backup", file)
        ok(api.delete(f"/subjects/{ids[0]}"))
        ok(api.delete(f"/keys/{key['id']}"))
        ok(api.enrol("Later", photo(3)))
        target.run("restore", file, "--replace")
        assert refusal(target.api(key="wrong").get("/keys"))[0] == 401  # It rereads the log.
        assert api.names() == ["1", "2"]
        assert sorted(m["subject"] for m in ok(api.identify(photo(3)))["matches"]) == ["1", "2"]
        assert refusal(door.identify(photo(0))) == (401, "unknown_key")


def test_a_refused_restore_changes_nothing(backend, tmp_path):
    whole, damaged = tmp_path / "whole.zip", tmp_path / "damaged.zip"
    with Service(Settings(data_dir=tmp_path, database_url=new_database(backend))) as service:
        call = Call.local(service)
        subjects.create_subject(call, NewSubject(subject="Ada"))
        backup.back_up(call, whole)
        subjects.create_subject(call, NewSubject(subject="Grace"))
        with pytest.raises(Conflict, match="--replace"):
            backup.restore(call, whole, replace=False)
        with zipfile.ZipFile(whole) as source, zipfile.ZipFile(damaged, "w") as copy:
            for name in source.namelist():
                copy.writestr(name, b"" if name == "subjects.jsonl" else source.read(name))
        whole.write_bytes(whole.read_bytes()[:-40])
        for file in (damaged, whole):
            with pytest.raises(Invalid, match="not a whole Mien backup"):
                backup.restore(call, file, replace=True)
        assert subjects.find_subject(call, "Grace")


def test_an_older_backup_goes_through_the_migrations(call, file, tmp_path, monkeypatch):
    enrolled(call, "Ada", "a")
    backup.back_up(call, file)
    add_migration(monkeypatch, tmp_path, "op.execute(\"UPDATE subjects SET label = name || '!'\")")
    migrate(call.service.database)
    assert backup.restore(call, file, replace=True) == 1
    assert subjects.find_subject(call, "Ada").label == "Ada!"
    backup.back_up(call, file)
    monkeypatch.undo()
    with pytest.raises(Invalid, match="newer release"):
        backup.restore(call, file, replace=True)


def test_a_restore_switches_nobody_back_on(call, file):
    sooner, later = (datetime(year, 1, 1, tzinfo=UTC) for year in (2998, 2999))
    changes = {
        enrolled(call, "Disabled"): {"disabled": True},
        enrolled(call, "Limited"): {"expires_at": sooner},
        enrolled(call, "Shortened", expires_at=later): {"expires_at": sooner},
        enrolled(call, "Untouched"): {},
        enrolled(call, "Suspended", valid_until=later): {"valid_from": sooner},
    }
    backup.back_up(call, file)
    for subject_id, change in changes.items():
        subjects.change_subject(call, subject_id, SubjectChange(label="Since", **change))
    backup.restore(call, file, replace=True)
    restored = [subjects.read_subject(call, subject_id) for subject_id in changes]
    assert [(one.label, one.disabled, one.expires_at) for one in restored] == [
        (None, True, None),
        (None, False, sooner),
        (None, False, sooner),
        (None, False, None),
        (None, False, None),
    ]
    assert (restored[-1].valid_from, restored[-1].valid_until) == (sooner, later)


def test_a_restore_repeats_merges_and_loses_no_photo(call, file):
    ids = [enrolled(call, name, *own) for name, own in {"A": "ax", "B": "bx", "C": "c"}.items()]
    backup.back_up(call, file)
    duplicates.merge(call, ids[0], Merge(into=ids[1], force=True))
    duplicates.merge(call, ids[1], Merge(into=ids[2], force=True))
    backup.restore(call, file, replace=True)
    assert photos(call) == {"C": "abcx"}
    erase.erase_subject(call, ids[2])
    backup.restore(call, file, replace=True)
    assert photos(call) == {}


def test_a_merge_into_somebody_newer_than_the_backup_is_undone(call, file):
    ada = enrolled(call, "Ada", *"axy")
    backup.back_up(call, file)
    lovelace = enrolled(call, "Lovelace", "x")
    erased_later = add_photos(call, lovelace, "y")
    duplicates.merge(call, ada, Merge(into=lovelace, force=True))
    erase.erase_faces(call, erased_later)
    subjects.change_subject(call, lovelace, SubjectChange(disabled=True))
    backup.restore(call, file, replace=True)
    assert photos(call) == {"Ada": "ax"}
    assert subjects.find_subject(call, "Ada").disabled
    erase.erase_subject(call, ada)
    backup.restore(call, file, replace=True)
    assert photos(call) == {}


@pytest.fixture
def large_value(call):
    data, subject_id = random.Random(0).randbytes(LARGE), enrolled(call, "Ada")
    with call.service.write() as connection:
        faces.add(connection, subject_id, "", faces.Crop(data, (0, 0)))
    return hashlib.sha256(data).digest()


@pytest.fixture
def command(url, tmp_path):
    where = ["--database-url", url] if url else ["--data-dir", tmp_path / "data"]
    return lambda *arguments: [MIEN, *arguments, *where]


def peak_memory(command):
    """From a small process, because a child inherits its parent's peak."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", measure, *command])
    return int(printed.split()[-1]) * (1 if sys.platform == "darwin" else 1024)


def test_a_large_value_takes_memory_in_proportion(call, large_value, command, file):
    idle = peak_memory(command("keys", "list"))
    assert peak_memory(command("backup", file)) - idle < 3 * LARGE
    assert peak_memory(command("restore", file, "--replace")) - idle < 6 * LARGE
    with call.service.database.read() as connection:
        restored = connection.scalar(sa.select(tables.faces.c.crop))
    assert hashlib.sha256(restored).digest() == large_value


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_backup_leaves_no_partial_copy(large_value, command, file, stop):
    def writing():
        with suppress(OSError):
            handles = Path(f"/proc/{process.pid}/fd").iterdir()
            return any(
                one.readlink().parent == file.parent and one.stat().st_size for one in handles
            )

    file.write_bytes(b"earlier")
    with subprocess.Popen(command("backup", file)) as process:
        eventually(writing, 60)
        process.send_signal(stop)
    assert process.returncode
    assert [(one, one.read_bytes()) for one in file.parent.iterdir()] == [(file, b"earlier")]


def test_where_every_file_has_a_name_the_next_backup_removes_a_partial_one(file, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    killed = written_whole(file)
    killed.__enter__().write(b"part")
    with written_whole(file) as stream:
        stream.write(b"whole")
    assert [(one, one.read_bytes()) for one in file.parent.iterdir()] == [(file, b"whole")]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_restore_gives_back_no_group_and_forgets_no_erasure(call, file):
    ada, twin = (enrolled(call, name, name, groups=["staff", "vault"]) for name in ("A", "T"))
    leaver = enrolled(call, "Leaver")
    backup.back_up(call, file)
    subjects.change_subject(call, ada, SubjectChange(groups=["STAFF", "roof"]))
    newcomer = enrolled(call, "N", groups=["staff"])
    duplicates.merge(call, twin, Merge(into=newcomer, force=True))
    erase.erase_subject(call, leaver)
    backup.restore(call, file, replace=True)
    assert [subjects.read_subject(call, each).groups for each in (ada, twin)] == [["staff"]] * 2
    with call.service.database.read() as connection:
        names = [traces.of_name(name) for name in ("Leaver", "T")]
        assert traces.look_up(connection, "default", names) == {names[0]: None}
