import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import fields
from datetime import timedelta

from mien_models.bundle.archive import read_shipped, write_arrays
from mien_models.bundle.card import REVISION, Card
from mien_service.storage.tables import faces, now, versions
from tests.support.api import ok, refusal
from tests.support.faces import blank, photo, variant
from tests.support.postgres import new_database
from tests.support.server import Server, eventually

HELD_SWITCH = {"state": "activating", "leased_to": "another", "leased_until": now() + timedelta(1)}


@contextmanager
def traffic(api):
    """Doors, enrolments and erasures, none of which may fail."""

    def run():
        for number in range(10**6):
            assert ok(api.identify(photo(0)))["subject"] == "Ada"
            passing = ok(api.enrol(f"Visitor {number}", variant(photo(4), number)))
            assert ok(api.identify(photo(4)))["subject"] == f"Visitor {number}"
            ok(api.delete(f"/subjects/{passing['subject_id']}"))
            if finished.wait(0.05):
                return

    finished = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        try:
            yield
        finally:
            finished.set()
        running.result()


def test_the_life_of_a_version(tmp_path, backend, other_model):
    with Server(tmp_path, database_url=new_database(backend)) as server:
        api = server.api()
        ok(api.enrol("Ada", photo(0), photo(0, 1)))
        unreadable = ok(api.enrol("Grace", photo(1)))["accepted"][0]["face_id"]
        server.execute(faces.update().where(faces.c.id == unreadable).values(crop=blank()))

        with traffic(server.api()):
            assert "flexible-2" in server.run("models", "import", other_model).stdout
            refused = api.post("/models/flexible-2/activate", params={"wait": 100})
            assert refusal(refused) == (409, "would_lose_subjects")
            assert [entry["subject"] for entry in refused.json()["lost"]] == ["Grace"]
            assert refusal(api.identify(photo(0), model="flexible-2")) == (409, "model_not_served")

            ok(api.enrol("Grace", variant(photo(1), 1)))
            assert "flexible-2 is active" in server.run("models", "activate", "flexible-2").stdout
            assert ok(api.identify(variant(photo(1), 1)))["model"] == "flexible-2"
            eventually(lambda: len(server.workers()) == 1)

            ok(api.enrol("Alan", photo(2)))
            assert ok(api.post("/models/rollback", params={"wait": 100}))["state"] == "active"
            answer = ok(api.identify(photo(2)))
            assert (answer["model"], answer["subject"]) == ("flexible-1", "Alan")

        ok(api.patch("/models/flexible-2", json={"pinned": True}))
        ok(api.enrol("Edsger", photo(3)))
        eventually(lambda: ok(api.identify(photo(3), model="flexible-2"))["subject"] == "Edsger")
        assert len(server.workers()) == 2

        server.execute(versions.update().filter_by(name="flexible-2").values(**HELD_SWITCH))
        ok(api.post("/models/flexible-1/activate"))
        actions = [(entry["action"], entry["target"]) for entry in ok(api.get("/audit"))["items"]]
        assert {("model.cancel", "flexible-2"), ("model.rollback", "flexible-1")} <= set(actions)

        assert refusal(api.post("/models/flexible-1/retire")) == (409, "model_active")
        ok(api.post("/models/flexible-2/retire"))
        assert refusal(api.post("/models/rollback")) == (409, "no_earlier_model")
        eventually(lambda: len(server.workers()) == 1)


def test_an_outdated_version_gets_a_successor_and_one_lost_subject_locks_nobody_out(
    tmp_path, backend, other_model
):
    server = Server(tmp_path, database_url=new_database(backend))
    with server:
        ok(server.api().enrol("Ada", photo(0), photo(0, 1)))
        unreadable = ok(server.api().enrol("Grace", photo(1)))["accepted"][0]["face_id"]
    # With the service stopped, a command derives the templates itself.
    server.run("models", "import", other_model, "--activate")
    server.execute(faces.update().where(faces.c.id == unreadable).values(crop=blank()))
    for version in json.loads(server.run("models", "--json").stdout):
        card = {field.name: version[field.name] for field in fields(Card)} | {"revision": 1}
        server.execute(
            versions.update().where(versions.c.name == version["name"]).values(card=card)
        )

    with server:
        api = server.api()
        assert ok(api.identify(photo(0)))["subject"] == "Ada"
        active = ok(api.get("/models/active"))
        assert (active["name"], active["revision"]) == ("flexible-2", REVISION)
        assert [lost["subject"] for lost in active["lost"]] == ["Grace"]
        assert "no photo of Grace" in server.run("models", "list").stdout
        assert "Grace" not in server.log_file.read_text()
        server.run("models", "export", "active", "exported.npz")
        assert (tmp_path / "exported.npz").read_bytes() == other_model.read_bytes()

        assert ok(api.post("/models/rollback", params={"wait": 100}))["name"] == "flexible-1"
        assert ok(api.identify(photo(0)))["model"] == "flexible-1"
        ok(api.enrol("Grace", photo(1, 1)))
        assert ok(api.get("/models/active"))["lost"] == []


def test_a_file_that_is_no_model_is_refused(server, tmp_path):
    (tmp_path / "model.npz").write_bytes(photo(0))
    done = server.run("models", "import", tmp_path / "model.npz", check=False)
    assert (done.returncode, "not a readable model" in done.stderr) == (1, True)
    assert len(ok(server.api().get("/models"))["items"]) == 1


def test_a_model_with_misshapen_arrays_is_refused(server, tmp_path):
    arrays = read_shipped("flexible")
    write_arrays(
        tmp_path / "model.npz", {k: v[..., :-1] if v.ndim > 1 else v for k, v in arrays.items()}
    )
    done = server.run("models", "import", tmp_path / "model.npz", check=False)
    assert (done.returncode, "cannot be used" in done.stderr) == (1, True)
    assert "Traceback" not in done.stderr
