import io
import os
import random
import signal
import sqlite3
import subprocess
import sys
import zipfile
from base64 import b64encode, urlsafe_b64encode
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from mien_service.errors import Invalid, MienError, Unavailable
from mien_service.operations import backup, subjects
from mien_service.operations.call import Call
from mien_service.operations.encrypt import encrypt
from mien_service.schemas.subjects import NewSubject, SubjectChange
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import faces, tables, traces
from mien_service.storage.database import Database
from tests.support.api import ok
from tests.support.faces import photo
from tests.support.postgres import new_database
from tests.support.server import Server, eventually

ADA = {
    "subject": "Ada Lovelace",
    "label": "Countess of Numbers",
    "consent": "Signed at Ockham Park",
    "groups": ["analysts-of-engines"],
}
JPEG = b"\xff\xd8\xff\xe0\x00\x10JFIF"
WORDS = [ADA["subject"], ADA["label"], ADA["consent"], *ADA["groups"]]

KILLED_AT = """
import os, sys, sqlalchemy as sa
from mien_service.cli import main

@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def die(connection, cursor, statement, *rest):
    if statement.startswith(sys.argv[1]):
        os.kill(os.getpid(), 9)

main(["encrypt"])
"""


@pytest.fixture
def keys(tmp_path):
    files = [tmp_path / f"{name}.key" for name in ("first", "second")]
    for file in files:
        file.write_bytes(os.urandom(32))
    return files


@pytest.fixture
def settings(tmp_path, backend):
    """Of one database, with any key."""
    place = {"data_dir": tmp_path / "data", "database_url": new_database(backend)}
    return lambda key=None: Settings(**place, encryption_key_file=key)


def fill(settings):
    with Service(settings) as service:
        call = Call.local(service)
        ada = subjects.create_subject(call, NewSubject(**ADA | {"subject": "Ada Byron"})).subject_id
        subjects.change_subject(call, ada, SubjectChange(subject=ADA["subject"]))
        grace = subjects.create_subject(call, NewSubject(subject="Grace Hopper")).subject_id
        with service.write() as connection:
            for subject_id, size in ((ada, 300_000), (grace, 100)):
                faces.add(connection, subject_id, "digest", faces.Crop(JPEG + bytes(size), (0, 0)))
    return ada, grace


def assert_whole(settings):
    with Service(settings) as service, service.database.read() as connection:
        ada = subjects.find_subject(Call.local(service), ADA["subject"])
        assert {name: getattr(ada, name) for name in ADA} == ADA
        face = faces.by_digest(connection, ada.subject_id)["digest"]
        assert faces.crop(connection, face).jpeg == JPEG + bytes(300_000)
        former = traces.of_name("Ada Byron")
        assert traces.look_up(connection, "default", [former]) == {former: ada.subject_id}


def stored_bytes(database_url, data_dir):
    """SQLite's files, or what `pg_dump` writes."""
    if not database_url:
        return b"".join(file.read_bytes() for file in data_dir.iterdir() if file.is_file())
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_dump")) or ["pg_dump"]
    return subprocess.check_output([programs[-1], database_url])


def found_in(data, words=WORDS):
    """Which of the words, and whether a JPEG, can be seen: as they are, in hex or in base64."""
    wanted = {word: word.encode() for word in words} | {"JPEG": JPEG}
    return [
        word
        for word, plain in wanted.items()
        for start in [plain[: len(plain) // 3 * 3]]
        if any(
            form in data
            for form in (plain, plain.hex().encode(), b64encode(start), urlsafe_b64encode(start))
        )
    ]


def visible(settings):
    return found_in(stored_bytes(settings.database_url and settings.database, settings.data_dir))


def rows_of(settings):
    with closing(Database(settings.database)) as database, database.read() as connection:
        names = sa.inspect(connection).get_table_names()
        return repr([connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in names])


def restore(settings, file, old_key=None):
    cipher = backup.cipher_of_backup(file, settings, old_key)
    with Service(settings) as service:
        backup.restore(Call.local(service), file, cipher, replace=True)


def back_up(settings, file):
    with Service(settings) as service:
        backup.back_up(Call.local(service), file)
    return file


def test_a_running_service_stores_nothing_personal_in_the_clear(tmp_path, backend, keys):
    url = new_database(backend)
    with Server(tmp_path, database_url=url, encryption_key_file=keys[0]) as server:
        api = server.api()
        details = {name: value for name, value in ADA.items() if name != "subject"}
        ada = ok(api.enrol(ADA["subject"], photo(0), photo(0, 1), **details))["subject_id"]
        twin = ok(api.enrol("Augusta King", photo(0, 2)))["subject_id"]
        ok(api.post(f"/subjects/{twin}/merge", json={"into": ada}))
        rules = [{"group": ADA["groups"][0]}]
        door = ok(api.post("/doors", json={"name": "Lab", "direction": "in", "allow": rules}))
        key = {"name": "Lab", "door_id": door["id"], "require_live": False}
        at_door = server.api(key=ok(api.post("/keys", json=key))["key"])
        hook = {"url": f"{server.url}/a-private-path"}
        secret = ok(api.post("/webhooks", json=hook))["secret"]
        assert ok(at_door.identify(photo(0)))["subject"] == ADA["subject"]
        assert ok(at_door.identify(photo(5)))["subject"] is None
        (tmp_path / "list.csv").write_text("subject,consent,groups\nAda Lovelace,,list-makers\n")
        server.run("enrol", "list.csv")
        entry = {"subject_id": ada, "direction": "in", "reason": "Came by the garden"}
        added = ok(api.post("/arrivals", json=entry))["id"]
        struck = ok(api.post(f"/arrivals/{added}/strike", json={"reason": "It was her sister"}))
        assert "Came by the garden" in struck.values()
        for path in ("/arrivals", "/attendance", "/presence", "/identifications"):
            eventually(lambda path=path: ADA["subject"] in api.get(path).text, 10)
        assert [one["subject_id"] for one in ok(api.get("/subjects?search=count"))["items"]] == [
            ada
        ]
        export = zipfile.ZipFile(io.BytesIO(api.get(f"/subjects/{ada}/export").content))
        templates = [export.read(name) for name in export.namelist() if name.endswith(".bin")]
        assert "JPEG" in found_in(b"".join(map(export.read, export.namelist())))
        server.run("backup", "backup")
        places = [stored_bytes(url, server.data_dir), (tmp_path / "backup").read_bytes()]
    others = ["Augusta King", "list-makers", "by the garden", "her sister", "a-private-path"]
    for data in places:
        assert found_in(data, [*WORDS, *others, secret]) == []
        assert templates
        assert not any(one[:64] in data or one[:64].hex().encode() in data for one in templates)
    assert not zipfile.is_zipfile(tmp_path / "backup")


def test_one_command_encrypts_and_then_changes_the_key(settings, keys):
    fill(settings())
    assert visible(settings()) == [*WORDS, "JPEG"]
    assert encrypt(settings(keys[0]), None)
    assert visible(settings()) == []
    assert_whole(settings(keys[0]))
    assert not encrypt(settings(keys[0]), None)
    for wrong in (None, keys[1]):
        with pytest.raises(Invalid, match="--old-key-file"):
            encrypt(settings(keys[1]), wrong)
    assert encrypt(settings(keys[1]), keys[0])
    assert_whole(settings(keys[1]))
    with pytest.raises(Unavailable, match="another key"):
        Service(settings(keys[0]))


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize(("moment", "converted"), [("UPDATE faces", False), ("VACUUM", True)])
def test_a_killed_conversion_leaves_one_state_or_the_other(settings, keys, moment, converted):
    fill(settings())
    variables = {"MIEN_DATA_DIR": settings().data_dir, "MIEN_ENCRYPTION_KEY_FILE": keys[0]}
    killed = subprocess.run([sys.executable, "-c", KILLED_AT, moment], env=os.environ | variables)
    assert killed.returncode == -signal.SIGKILL
    assert_whole(settings(keys[0] if converted else None))
    if not converted:
        encrypt(settings(keys[0]), None)
    assert visible(settings()) == []


@pytest.mark.parametrize(
    ("own", "given", "advice"),
    [(0, None, "Set MIEN_ENCRYPTION_KEY_FILE"), (0, 1, "another key"), (None, 0, "mien encrypt")],
)
def test_a_missing_or_wrong_key_changes_nothing(settings, keys, own, given, advice):
    files = dict(enumerate(keys))
    fill(settings(files.get(own)))
    before = rows_of(settings())
    with pytest.raises(Unavailable, match=advice):
        Service(settings(files.get(given)))
    assert rows_of(settings()) == before


def test_a_bad_key_file_stops_a_first_start(tmp_path):
    file, server = tmp_path / "key", Server(tmp_path, encryption_key_file=tmp_path / "key")
    done = server.run("serve", check=False)
    assert done.returncode
    assert "The encryption key cannot be read" in done.stderr
    assert "Traceback" not in done.stderr
    for content in (b"", os.urandom(31), b"a" * 64):
        file.write_bytes(content)
        with pytest.raises(Invalid, match="32 random bytes"):
            Service(Settings(data_dir=server.data_dir, encryption_key_file=file))
    assert not (server.data_dir / "mien.db").exists()


def test_a_replica_left_running_neither_reads_nor_writes_after_a_conversion(settings, keys):
    fill(settings())
    with Service(settings()) as stale:
        stale.cache.refresh()
        encrypt(settings(keys[0]), None)
        with pytest.raises(Unavailable, match="is encrypted"):
            stale.cache.refresh()
        with pytest.raises(Unavailable, match="is encrypted"):
            subjects.create_subject(Call.local(stale), NewSubject(subject="Charles Babbage"))


def test_a_changed_or_moved_value_is_detected(settings, keys, tmp_path):
    ada, grace = fill(settings(keys[0]))
    changes = [
        "subjects SET name = (SELECT name FROM subjects WHERE id = :grace) WHERE id = :ada",
        "subjects SET groups = (SELECT groups FROM subjects WHERE id = :ada) WHERE id = :grace",
        "subjects SET label = consent",
        "subjects SET label = substr(label, 1, 20) || 'AAAA' || substr(label, 25)",
        "subjects SET label = 'Plain text'",
        "faces SET crop = (SELECT crop FROM faces WHERE subject_id = :grace)",
    ]
    with Service(settings(keys[0])) as service:
        for change in changes:
            with (
                pytest.raises(Unavailable, match="damaged, or was changed"),
                service.write() as connection,
            ):
                connection.execute(sa.text(f"UPDATE {change}"), {"ada": ada, "grace": grace})
                connection.execute(tables.subjects.join(tables.faces).select()).all()
        with service.write() as connection:
            connection.execute(sa.text("UPDATE faces SET sha256 = 'Plain text'"))
        with pytest.raises(Unavailable, match="damaged, or was changed"):
            backup.back_up(Call.local(service), tmp_path / "backup")
    assert not (tmp_path / "backup").exists()


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_names_hash_depends_on_the_key(settings, keys):
    def hashes():
        with closing(sqlite3.connect(settings().database_file)) as connection:
            return set(connection.execute("SELECT name_hash FROM subjects"))

    fill(settings())
    plain = hashes()
    encrypt(settings(keys[0]), None)
    assert len(plain | hashes()) == 4


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_write_that_would_bypass_encryption_is_refused(settings, keys):
    fill(settings(keys[0]))
    refused = pytest.raises(sa.exc.StatementError, match="encrypted column")
    with Service(settings(keys[0])) as service, refused, service.write() as connection:
        connection.execute(tables.subjects.update().values(label="Plain text"))


def test_backups_move_between_plain_and_any_key(settings, keys, tmp_path):
    def sqlite(name, key):
        return Settings(data_dir=tmp_path / name, encryption_key_file=key)

    fill(sqlite("plain", None))
    restore(settings(keys[0]), back_up(sqlite("plain", None), tmp_path / "plain.zip"))
    assert_whole(settings(keys[0]))
    assert visible(settings()) == []
    file = back_up(settings(keys[0]), tmp_path / "backup")
    for key, old_key in ((None, None), (keys[1], None), (None, keys[0])):
        with pytest.raises(Invalid, match="its key was not given"):
            restore(sqlite("new", key), file, old_key)
        assert not (tmp_path / "new").exists()
    restore(sqlite("new", keys[1]), file, keys[0])
    assert_whole(sqlite("new", keys[1]))


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_changed_or_shortened_backup_changes_nothing(settings, keys, tmp_path):
    fill(settings(keys[0]))
    file = back_up(settings(keys[0]), tmp_path / "backup")
    whole, before = file.read_bytes(), rows_of(settings())
    places = [0, 30, 41, len(whole) - 1, *random.Random(0).sample(range(len(whole)), 10)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for damaged in (*flipped, *(whole[:at] for at in places), whole + b"\0"):
        file.write_bytes(damaged)
        with pytest.raises(MienError, match="Nothing was changed"):
            restore(settings(keys[0]), file)
    assert rows_of(settings()) == before
