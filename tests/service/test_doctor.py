"""`mien doctor` and `GET /doctor`."""

import json
import os
from contextlib import closing
from datetime import timedelta

from mien_service.domain.cameras import Camera
from mien_service.settings import read_key
from mien_service.storage.database import Database
from mien_service.storage.tables import audit, now
from mien_service.storage.tables.cameras import cameras
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.receivers import Receiver
from tests.support.server import Server


def test_each_flaw_is_found_and_then_found_mended(tmp_path):
    key_file = tmp_path / "encryption.key"
    key_file.write_bytes(os.urandom(32))
    key_file.chmod(0o644)
    with Server(tmp_path, encryption_key_file=key_file) as server, Receiver(500) as receiver:
        api = server.api()

        def execute(statement):
            database = Database(server.database, read_key(key_file))
            with closing(database), database.write() as connection:
                connection.execute(statement)

        def flaws(check):
            found = [each for each in ok(api.get("/doctor"))["items"] if each["check"] == check]
            assert found and all(each["advice"] for each in found if each["level"] != "ok")
            return " ".join(each["detail"] for each in found if each["level"] != "ok")

        assert "flexible-1 has no liveness check" in flaws("model")

        door = ok(api.post("/doors", json={"name": "Vault", "allow": [{"group": "staff"}]}))
        assert "no valid key" in flaws("doors")
        key = ok(api.post("/keys", json={"name": "Vault", "door_id": door["id"]}))
        assert "nobody is enrolled" in flaws("doors")
        ada = ok(api.enrol("Ada", photo(0)))
        assert "its rules admit nobody" in flaws("doors")
        ok(api.patch(f"/subjects/{ada['subject_id']}", json={"groups": ["Staff"]}))
        assert "cannot check for a live face" in flaws("doors")
        ok(api.patch(f"/keys/{key['id']}", json={"require_live": False}))
        assert flaws("doors") == ""

        unheard = vars(Camera("online", now()))
        execute(cameras.insert().values(door_id=door["id"], **unheard))
        assert "Vault has been offline" in flaws("cameras")
        assert api.delete(f"/doors/{door['id']}/camera").status_code == 204
        assert flaws("cameras") == ""

        hook = ok(api.post("/webhooks", json={"url": receiver.url, "name": "Relay"}))
        for receiver.answer, fails in ((500, True), (204, False)):
            api.post(f"/webhooks/{hook['id']}/test")
            assert ("Relay fails" in flaws("targets")) == fails

        assert "Every user may read" in flaws("encryption")
        key_file.chmod(0o600)
        assert (flaws("encryption"), flaws("backup")) == ("", "No backup has been taken.")
        server.run("backup", "backup.zip")
        assert flaws("backup") == ""
        execute(audit.update().values(created_at=now() - timedelta(days=8)))
        assert "The last backup was" in flaws("backup")
        execute(audit.update().values(created_at=now() + timedelta(days=1)))
        assert "The clock is behind" in flaws("clock")

        assert refusal(server.api(key=key["key"]).get("/doctor")) == (403, "missing_scope")
        served = ok(api.get("/doctor"))["items"]
    done = server.run("doctor", "--json", check=False)
    assert (done.returncode, json.loads(done.stdout)) == (1, served)


def test_either_database_is_examined(any_server):
    findings = {each["check"]: each for each in ok(any_server.api().get("/doctor"))["items"]}
    assert "unencrypted" in findings["encryption"]["detail"]
    assert findings["clock"]["level"] != "problem"
