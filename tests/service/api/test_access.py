import stat

import pytest

from tests.support.api import ok, refusal
from tests.support.faces import photo

KEYLESS = {"/healthz", "/readyz"}
FOR_IDENTIFY_SCOPE = {
    *("/identify", "/verify", "/analyse", "/reconstruct", "/identifications/{id}", "/keys/self")
}


@pytest.fixture
def with_key(any_server, api):
    def make(**fields):
        fields = {"name": "A key", "require_live": False, **fields}
        return any_server.api(key=ok(api.post("/keys", json=fields))["key"])

    return make


def every_route(api):
    for path, methods in ok(api.get("/openapi.json"))["paths"].items():
        yield from ((method, path) for method in methods)


def test_every_route_needs_a_key(server):
    for key, code in (("", "missing_key"), ("wrong", "unknown_key")):
        api = server.api(key=key)
        for method, path in every_route(api):
            if path not in KEYLESS:
                assert refusal(api.request(method, path)) == (401, code), path
    bearer = {"Authorization": f"Bearer {server.key}"}
    assert ok(server.api(key="").get("/keys/self", headers=bearer))["scopes"] == ["admin"]


def test_an_identify_key_can_only_ask(api, with_key, collection):
    ok(api.enrol("Ada", photo(0)))
    kiosk = with_key(collection=collection)
    for method, path in every_route(kiosk):
        if path not in KEYLESS | FOR_IDENTIFY_SCOPE:
            assert refusal(kiosk.request(method, path.replace("{name}", "x")))[0] == 403, path
    answer = ok(kiosk.identify(photo(0)))
    assert answer["subject"] == "Ada" and answer["arrival"]["stored"]
    assert refusal(kiosk.identify(photo(0), model=answer["model"])) == (403, "missing_scope")
    assert ok(kiosk.get("/models/active"))["progress"] is None
    path = f"/identifications/{answer['id']}"
    assert ok(kiosk.get(path)) == ok(api.get(path)) == answer
    assert with_key(collection=collection).get(path).status_code == 404


def test_a_decision_only_key_sees_no_score(api, with_key, collection):
    ok(api.enrol("Ada", photo(0)))
    ok(api.enrol("Grace", photo(1)))
    kiosk = with_key(collection=collection, decision_only=True)
    answer = kiosk.identify(photo(0), all_faces=True)
    stored = kiosk.get(f"/identifications/{ok(answer)['id']}")
    for reply in (answer, stored, kiosk.verify(photo(0), subject="Ada")):
        assert ok(reply)["subject"] == "Ada"
        assert not [word for word in ("score", "matches", "cues", "Grace") if word in reply.text]


def test_collections_do_not_leak(api, with_key, collection):
    enrolment = ok(api.enrol("Ada", photo(0)))
    subject, face = enrolment["subject_id"], enrolment["accepted"][0]["face_id"]
    result = ok(api.identify(photo(0)))["id"]
    other = with_key(scopes=["admin"], collection=f"{collection}-other")
    assert ok(other.identify(photo(0)))["matches"] == []
    assert other.names() == []
    assert result not in other.get("/identifications").text
    assert ok(other.get("/collections"))["items"] == []
    for reply in (
        other.get(f"/subjects/{subject}"),
        other.get(f"/subjects/{subject}/export"),
        other.patch(f"/subjects/{subject}", json={"label": "x"}),
        other.delete(f"/subjects/{subject}"),
        other.get(f"/faces/{face}/image"),
        other.delete(f"/faces/{face}"),
        other.get(f"/identifications/{result}"),
        other.verify(photo(0), subject="Ada"),
        other.verify(photo(0), face_id=face),
    ):
        assert reply.status_code == 404, reply.url
    for reply in (
        other.identify(photo(0), collection=collection),
        other.delete(f"/collections/{collection}"),
        other.post("/keys", json={"name": "Wider"}),
        other.get("/audit"),
        other.get("/models"),
    ):
        assert refusal(reply) == (403, "wrong_collection"), reply.url


def test_a_revoked_key_stops_at_once_and_the_audit_log_knows(api, with_key):
    kiosk = with_key()
    key_id = ok(kiosk.get("/keys/self"))["id"]
    for _ in range(2):
        ok(api.delete(f"/keys/{key_id}", headers={"X-Request-ID": "request-7"}))
    assert refusal(kiosk.identify(photo(0))) == (401, "unknown_key")
    revoked, issued = ok(api.get("/audit", params={"target": key_id}))["items"]
    assert (revoked["action"], revoked["request_id"]) == ("key.revoke", "request-7")
    assert (issued["action"], issued["key_id"]) == ("key.issue", "environment")


def test_a_key_from_the_shell_works_at_once_and_is_kept_nowhere(server):
    key = server.run("keys", "create", "Rescue", "--scope", "admin").stdout.strip()
    assert "Rescue" in server.api(key=key).get("/keys").text
    for file in (server.log_file, *server.data_dir.iterdir()):
        assert key.encode() not in file.read_bytes()


def test_data_files_are_private(server):
    for path in (server.data_dir, *server.data_dir.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
