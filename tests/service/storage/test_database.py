import fcntl
import random
import re

import pytest

from mien_service.errors import Invalid, Unavailable
from mien_service.storage import changes, faces, subjects, tombstones
from mien_service.storage.database import Database
from mien_service.storage.engines import sqlite

only_sqlite = pytest.mark.parametrize("backend", ["sqlite"])


@only_sqlite
def test_no_copy_outlives_erasure_however_rows_moved(database, tmp_path):
    """Without the tables' padding, about one name in a thousand does."""
    chance = random.Random(0)
    with database.write() as connection:
        ids = [
            subjects.add(connection, f"<{number}>", "default", label="x" * chance.randrange(60))
            for number in range(3000)
        ]
    gone = chance.sample(range(3000), 2400)
    for start in range(0, len(gone), 20):
        with database.write() as connection:
            tombstones.erase_subjects(connection, [ids[n] for n in gone[start : start + 20]])
    database.scrub()
    database.close()
    found = re.findall(rb"<(\d{2,4})>", (tmp_path / "mien.db").read_bytes())
    assert sorted(map(int, found)) == sorted(set(range(10, 3000)) - set(gone))


@only_sqlite
def test_a_full_disk_is_named_and_changes_nothing(database):
    with pytest.raises(Unavailable, match="disk is full"), database.write() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 100")
        subject_id = subjects.add(connection, "Ada", "default")
        faces.add(connection, subject_id, "", faces.Crop(bytes(10**6), (0, 0)))
    with database.read() as connection:
        assert not subjects.anybody(connection)


@only_sqlite
def test_a_writer_gives_up_on_a_process_that_keeps_the_lock(database, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "WRITE_TIMEOUT", 0.1)
    with (tmp_path / "mien.db-lock").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(Unavailable, match="busy"), database.write():
            pass
    with database.write() as connection:
        changes.note_settings(connection)


def test_a_reader_that_fell_behind_the_log_is_told_to_start_again(database):
    with database.write() as connection:
        changes.note_subjects(connection, ["a", "b"])
        changes.note_subjects(connection, ["c"], "other-1")
        assert changes.since(connection, 0, "own-1") == changes.Delta(3, True, False, {"a", "b"})
        changes.trim(connection, keep=2)
        assert not changes.since(connection, 0).complete
        assert changes.since(connection, 2).complete
        assert not changes.since(connection, 9).complete


@pytest.mark.parametrize("url", ["mysql://ada:secret@127.0.0.1/x", "mien.db", "sqlite://"])
def test_an_unusable_url_is_explained_without_its_password(url):
    with pytest.raises(Invalid, match="must look like") as refused:
        Database(url)
    assert "secret" not in str(refused.value)
