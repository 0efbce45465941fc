import time

import pytest

from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.postgres import needs_postgres, new_database, pg_ctl
from tests.support.server import Server, eventually

pytestmark = needs_postgres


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


def test_they_share_models_people_results_and_keys(replicas, collection):
    one, other = (server.api(collection) for server in replicas)
    assert len(ok(one.get("/models"))["items"]) == 1
    ok(one.enrol("Ada", photo(0)))
    door = replicas[1].api(collection, ok(one.post("/keys", json={"name": "Door"}))["key"])
    answer = ok(door.identify(photo(0)))
    assert answer["subject"] == "Ada"
    assert eventually(lambda: one.get(f"/identifications/{answer['id']}").is_success)
    assert ok(other.get(f"/identifications/{answer['id']}")) == answer


def test_a_second_after_erasure_or_revocation_no_replica_knows_otherwise(replicas, collection):
    one, other = (server.api(collection) for server in replicas)
    subject_id = ok(one.enrol("Ada", photo(0)))["subject_id"]
    key = ok(one.post("/keys", json={"name": "Door"}))
    door = replicas[1].api(collection, key["key"])
    assert ok(door.identify(photo(0)))["subject"] == "Ada"
    replicas[1].process.suspend()  # So that it cannot have followed the log meanwhile.
    ok(one.delete(f"/subjects/{subject_id}"))
    ok(one.delete(f"/keys/{key['id']}"))
    time.sleep(1)
    replicas[1].process.resume()
    assert ok(other.identify(photo(0)))["matches"] == []
    assert refusal(door.identify(photo(0))) == (401, "unknown_key")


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
