import stat
import zipfile
from pathlib import Path

import pytest

from mien_service.errors import Conflict, Invalid
from mien_service.operations import backup, subjects
from mien_service.operations.call import Call
from mien_service.schemas.subjects import NewSubject
from mien_service.service import Service
from mien_service.settings import Settings
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.postgres import new_database
from tests.support.server import Server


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


def test_a_backup_of_the_first_format_restores(backend, tmp_path):
    file = Path(__file__).parent / "first_format" / "backup.zip"
    with Service(Settings(data_dir=tmp_path, database_url=new_database(backend))) as service:
        assert backup.restore(Call.local(service), file, replace=False) == 1
        assert (
            subjects.find_subject(Call.local(service), "Ada", "staff").consent == "No real person"
        )
