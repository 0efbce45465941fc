import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.postgres import frozen, needs_postgres, new_database, pg_ctl
from tests.support.server import Server, eventually

DOOR = {"name": "Door", "require_live": False}


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    """Two servers that start at once on one empty database."""
    url = new_database()
    servers = [Server(tmp_path_factory.mktemp("replica"), database_url=url).start() for _ in "ab"]
    try:
        yield [server.wait_until_ready() for server in servers]
    finally:
        for server in servers:
            server.stop()


@needs_postgres
def test_they_share_models_people_results_and_keys(replicas, collection):
    one, other = (server.api(collection) for server in replicas)
    assert len(ok(one.get("/models"))["items"]) == 1
    ok(one.enrol("Ada", photo(0)))
    door = replicas[1].api(collection, ok(one.post("/keys", json=DOOR))["key"])
    answer = ok(door.identify(photo(0)))
    assert answer["subject"] == "Ada"
    assert eventually(lambda: one.get(f"/identifications/{answer['id']}").is_success)
    assert ok(other.get(f"/identifications/{answer['id']}")) == answer


@needs_postgres
def test_a_second_after_erasure_or_revocation_no_replica_knows_otherwise(replicas, collection):
    one, other = (server.api(collection) for server in replicas)
    subject_id = ok(one.enrol("Ada", photo(0)))["subject_id"]
    key = ok(one.post("/keys", json=DOOR))
    door = replicas[1].api(collection, key["key"])
    assert ok(door.identify(photo(0)))["subject"] == "Ada"
    replicas[1].process.suspend()  # So that it cannot have followed the log meanwhile.
    ok(one.delete(f"/subjects/{subject_id}"))
    ok(one.delete(f"/keys/{key['id']}"))
    time.sleep(1)
    replicas[1].process.resume()
    assert ok(other.identify(photo(0)))["matches"] == []
    assert refusal(door.identify(photo(0))) == (401, "unknown_key")


@needs_postgres
def test_without_the_database_they_refuse_and_with_it_they_converge(replicas, collection):
    one, other = (server.api(collection) for server in replicas)
    ok(one.enrol("Ada", photo(0)))
    pg_ctl("stop", "-m", "immediate")
    try:
        time.sleep(1)
        for api in (one, other):
            assert refusal(api.get("/readyz")) == (503, "database_unavailable")
            assert refusal(api.identify(photo(0))) == (503, "database_unavailable")
            ok(api.get("/healthz"))
    finally:
        pg_ctl("start")
    ok(one.enrol("Grace", photo(1)))
    eventually(lambda: ok(other.identify(photo(1)))["subject"] == "Grace")
    assert ok(other.identify(photo(0)))["subject"] == "Ada"


@needs_postgres
def test_a_frozen_database_is_refused_in_seconds_and_costs_no_worker(tmp_path):
    with Server(tmp_path, database_url=new_database(), worker_timeout=9) as server:
        api, workers = server.api(), server.workers()
        subject_id = ok(api.enrol("Ada", photo(0)))["subject_id"]  # The worker must read it.
        requests = [
            lambda: api.identify(photo(0)),
            lambda: api.enrol("Grace", photo(1)),
            lambda: api.get("/identifications"),
            lambda: api.patch(f"/subjects/{subject_id}", json={"label": "Countess"}),
        ]
        with frozen(), ThreadPoolExecutor(12) as pool:
            for _ in range(2):  # While the cached settings are fresh, and then stale.
                began = time.monotonic()
                replies = list(pool.map(lambda request: request(), requests * 3))
                assert time.monotonic() - began < 15
                assert {refusal(reply) for reply in replies} == {(503, "database_unavailable")}
            ok(api.get("/healthz"))
            time.sleep(4)  # Past the worker's timeout.
        eventually(lambda: api.identify(photo(0)).json().get("subject") == "Ada", 30)
        assert server.workers() == workers


def test_two_servers_can_share_one_sqlite_folder(server, collection, tmp_path):
    with Server(tmp_path, data_dir=server.data_dir) as second:
        one, other = server.api(collection), second.api(collection)
        ok(one.enrol("Ada", photo(0)))
        for _ in range(5):
            answer = ok(one.identify(photo(0)))
            assert ok(other.get(f"/identifications/{answer['id']}")) == answer
