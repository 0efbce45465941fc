"""A server whose data folder is on a disk that is really full."""

import sqlite3
import time
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from mien_service.storage.tables import audit
from tests.support.api import ok, refusal
from tests.support.disk import bytes_in, small_disk
from tests.support.faces import photo
from tests.support.server import Server, eventually


@pytest.fixture(scope="module")
def mounted(tmp_path_factory):
    with small_disk(tmp_path_factory.mktemp("disk"), megabytes=100) as disk:
        yield disk


@pytest.fixture(scope="module")
def server(mounted, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), data_dir=mounted.folder / "data") as running:
        yield running


@pytest.fixture
def disk(mounted):
    yield mounted
    mounted.make_room()


@pytest.fixture
def api(server, collection):
    return server.api(collection)


def fill(disk, server):
    """Until not even the spare room inside the database's own files takes a write."""
    disk.fill()
    api = server.api("filling")
    for number in range(10_000):
        reply = api.post("/subjects", json={"subject": f"{time.time()}-{number}"})
        if not reply.is_success:
            break
    assert refusal(reply) == (503, "disk_full")


def test_access_can_be_withdrawn(server, api, disk, collection):
    ada, _ = (ok(api.enrol(name, photo(n)))["subject_id"] for n, name in enumerate("AG"))
    keys = [ok(api.post("/keys", json={"name": "Door"})) for _ in range(20)]
    fill(disk, server)
    for key in keys:
        disk.fill()  # Whatever filled the disk takes any room that appears.
        ok(api.delete(f"/keys/{key['id']}"))
        assert refusal(server.api(key=key["key"]).get("/keys/self")) == (401, "unknown_key")
    ok(api.patch(f"/subjects/{ada}", json={"disabled": True}))
    answer = ok(api.identify(photo(0)))
    assert (answer["subject"], answer["reason"], answer["matches"]) == (None, "disabled", [])
    assert refusal(api.enrol("Hedy", photo(2))) == (503, "disk_full")
    assert api.delete(f"/collections/{collection}").status_code == 204
    assert api.names() == []


@pytest.mark.parametrize("free", [0, 200_000])
def test_an_erasure_removes_the_bytes(server, api, disk, free):
    photos = [photo(0, index) for index in range(5)]
    subject_id = ok(api.enrol("Xanthippe", *photos))["subject_id"]
    disk.fill(leaving=free)
    assert api.delete(f"/subjects/{subject_id}").status_code == 204
    assert b"Xanthippe" not in bytes_in(server.data_dir)


def test_an_erasure_that_cannot_finish_says_so_and_finishes_later(server, api, disk):
    subject_id = ok(api.enrol("Wilhelmina", photo(0)))["subject_id"]
    key = ok(api.post("/keys", json={"name": "Door"}))
    with closing(sqlite3.connect(server.data_dir / "mien.db")) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM subjects")
        # More than the reserve, and the reader keeps it in the write-ahead log.
        server.execute(audit.insert().values(key_id="", action="", target="x" * 12 * 2**20))
        disk.fill()
    assert api.delete(f"/subjects/{subject_id}").status_code == 202
    assert ok(api.identify(photo(0)))["matches"] == []
    ok(api.delete(f"/keys/{key['id']}"))
    assert b"Wilhelmina" in bytes_in(server.data_dir)
    disk.make_room()
    eventually(lambda: b"Wilhelmina" not in bytes_in(server.data_dir), 30)


def test_an_expired_subject_is_not_named_while_no_write_is_possible(server, api, disk):
    subject_id = ok(api.enrol("Yseult", photo(0)))["subject_id"]
    earlier = ok(api.identify(photo(0)))["id"]
    ok(api.get(f"/identifications/{earlier}"))
    expiry = datetime.now(UTC) + timedelta(seconds=3)
    ok(api.patch(f"/subjects/{subject_id}", json={"expires_at": expiry.isoformat()}))
    server.process.suspend()
    (server.data_dir / "mien.db-reserve").unlink(missing_ok=True)
    disk.fill()
    time.sleep(3)
    server.process.resume()
    replies = [
        api.identify(photo(0)),
        api.verify(photo(0), subject="Yseult"),
        api.get("/subjects"),
        api.get("/identifications"),
        api.get(f"/identifications/{earlier}"),
    ]
    assert [reply.status_code for reply in replies] == [200, 404, 200, 200, 200]
    assert not any("Yseult" in reply.text for reply in replies)
    assert b"Yseult" in bytes_in(server.data_dir)
    disk.make_room()
    eventually(lambda: b"Yseult" not in bytes_in(server.data_dir), 30)


def test_results_are_listed_and_the_new_ones_are_written_later(server, api, disk):
    ok(api.enrol("Ada", photo(0)))
    stored = ok(api.identify(photo(0)))["id"]
    ok(api.get(f"/identifications/{stored}"))
    fill(disk, server)
    waiting = [ok(api.identify(photo(0)))["id"] for _ in range(10)]
    assert ok(api.get("/identifications"))["items"][-1]["id"] == stored
    assert ok(api.get(f"/identifications/{stored}"))["subject"] == "Ada"
    assert api.get(f"/identifications/{waiting[-1]}").status_code in (200, 503)
    disk.make_room()
    assert [one["id"] for one in ok(api.get("/identifications"))["items"]][::-1] == [
        stored,
        *waiting,
    ]


def test_it_can_be_backed_up_and_started(server, disk, collection, tmp_path):
    ok(server.api(collection).enrol("Ada", photo(0)))
    server.stop()
    disk.fill()
    server.run("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert b'"Ada"' in backup.read("subjects.jsonl")
    disk.fill()
    api = server.start().wait_until_ready().api(collection)
    assert ok(api.identify(photo(0)))["subject"] == "Ada"
    assert ok(api.get("/audit", params={"action": "backup.write"}))["items"]


def test_a_backup_that_does_not_fit_leaves_the_earlier_one(server, disk):
    file = disk.folder / "backup.zip"
    file.write_bytes(b"earlier")
    disk.fill(leaving=2**20)
    failed = server.run("backup", file, check=False)
    assert (failed.returncode, "No space left" in failed.stderr) == (1, True)
    assert file.read_bytes() == b"earlier"
    assert sorted(one.name for one in disk.folder.iterdir()) == ["backup.zip", "data", "filler"]
