import io
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

from mien_service.storage import subjects
from mien_service.storage.database import Database
from tests.support.api import ok, refusal
from tests.support.disk import bytes_in
from tests.support.faces import photo
from tests.support.server import Server, eventually


def test_an_erased_subject_leaves_no_mention_and_no_mark_on_scores(api):
    for person in (1, 2):
        ok(api.enrol(str(person), photo(person), photo(person, 1)))
    before = ok(api.identify(photo(0)))["matches"]
    subject_id = ok(api.enrol("Ada", photo(0)))["subject_id"]
    written = ok(api.identify(photo(0)))["id"]
    assert ok(api.get(f"/identifications/{written}"))["subject"] == "Ada"
    unwritten = ok(api.identify(photo(0)))["id"]
    assert api.delete(f"/subjects/{subject_id}").status_code == 204
    assert ok(api.identify(photo(0)))["matches"] == before
    for path in (
        f"/identifications/{written}",
        f"/identifications/{unwritten}",
        "/identifications",
    ):
        kept = str(ok(api.get(path)))
        assert "Ada" not in kept
        assert subject_id not in kept
    assert refusal(api.delete(f"/subjects/{subject_id}")) == (404, "unknown_subject")


def test_nothing_is_left_in_the_files(server, collection):
    api = server.api(collection)
    words = {"label": "Lady Quixwort", "consent": "Zebulon witnessed it"}
    path = f"/subjects/{ok(api.enrol('Xanthippe', photo(9, 5), **words))['subject_id']}"
    ok(api.patch(path, json={"subject": "Yseult"}))
    ok(api.get(f"/identifications/{ok(api.identify(photo(9, 5)))['id']}"))
    export = zipfile.ZipFile(io.BytesIO(api.get(f"{path}/export").content))
    blobs = [export.read(name) for name in export.namelist() if "/" in name]
    pieces = [blob[at : at + 32] for blob in blobs for at in range(700, len(blob) - 32, 200)]
    traces = [b"Quixwort", b"Zebulon", b"Yseult", *(p for p in pieces if len(set(p)) > 16)]
    stored = bytes_in(server.data_dir)
    assert sum(trace in stored for trace in traces) > 0.8 * len(traces)
    ok(api.delete(path))
    left = bytes_in(server.data_dir) + server.log_file.read_bytes()
    assert [trace for trace in (b"Xanthippe", *traces) if trace in left] == []


def test_during_a_backup_matching_stops_at_once_and_the_reply_waits(server, collection):
    api = server.api(collection)
    subject_id = ok(api.enrol("Wilhelmina", photo(0)))["subject_id"]
    with ThreadPoolExecutor() as pool:
        with closing(sqlite3.connect(server.data_dir / "mien.db")) as snapshot:
            snapshot.executescript("BEGIN; SELECT count(*) FROM subjects")
            erasure = pool.submit(api.delete, f"/subjects/{subject_id}")
            eventually(lambda: not ok(api.identify(photo(0)))["matches"])
            ok(api.enrol("Grace", photo(1)))
            assert not erasure.done()
        ok(erasure.result())
    assert b"Wilhelmina" not in bytes_in(server.data_dir)


def test_erasing_the_last_photo_keeps_the_subject(api):
    face_id = ok(api.enrol("Ada", photo(0)))["accepted"][0]["face_id"]
    ok(api.delete(f"/faces/{face_id}"))
    assert (api.names(), ok(api.identify(photo(0)))["matches"]) == (["Ada"], [])
    assert refusal(api.get(f"/faces/{face_id}/image")) == (404, "unknown_face")


def test_expiry_erases(api):
    assert refusal(api.enrol("Ada", photo(0), expires_at="2001-01-01")) == (422, "invalid_request")
    subject_id = ok(api.enrol("Ada", photo(0), expires_at="2999-01-01"))["subject_id"]
    eventually(lambda: api.patch(f"/subjects/{subject_id}", json={"expires_at": soon()}).is_success)
    eventually(lambda: "subject.expire" in api.get("/audit", params={"target": subject_id}).text)
    assert api.names() == []
    actions = ok(api.get("/audit", params={"target": subject_id}))["items"]
    assert [one["action"] for one in actions] == [
        "subject.expire",
        "subject.change",
        "subject.enrol",
    ]


def soon():
    return (datetime.now(UTC) + timedelta(seconds=0.3)).isoformat()


def test_erasing_a_collection_erases_its_people_and_results(api, collection):
    ok(api.enrol("Ada", photo(0)))
    result = ok(api.identify(photo(0)))
    ok(api.delete(f"/collections/{collection}"))
    assert api.names() == []
    assert api.get(f"/identifications/{result['id']}").status_code == 404
    assert collection not in api.get("/collections").text


def test_a_kill_only_delays_the_erasure_of_a_collection(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor() as pool:
        with closing(Database(server.database)) as database, database.write() as connection:
            for number in range(3000):
                subjects.add(connection, f"Xanthippe {number}", "gym")
        api = server.api()
        pool.submit(server.api().delete, "/collections/gym")
        eventually(lambda: ok(api.get("/collections/gym"))["subjects"] < 3000)
        server.process.kill()
        server.process.wait()
        assert b"Xanthippe" in bytes_in(server.data_dir)
        api = server.start().wait_until_listening().api()
        eventually(lambda: api.get("/collections/gym").status_code == 404, 60)
        eventually(lambda: b"Xanthippe" not in bytes_in(server.data_dir), 30)
        erasures = ok(api.get("/audit", params={"action": "subject.erase"}))["items"]
        assert {entry["key_id"] for entry in erasures} == {"environment"}
