"""The ways to a hybrid version: a first start, the command line and the API."""

from mien_models.networks.weights import LIVENESS, SFACE, YUNET
from mien_service.storage.tables import faces
from tests.support.api import ok, refusal
from tests.support.faces import blank, photo
from tests.support.networks import TEST_EMBEDDER, dlib_weights, onnx_weights
from tests.support.server import START_SECONDS, Server, eventually


def test_people_carry_over_to_hybrid_and_back(tmp_path):
    dlib_folder = dlib_weights()
    with Server(tmp_path, weights_dir=tmp_path / "weights") as server:
        api = server.api()

        def named(person, version):
            eventually(lambda: ok(api.identify(photo(person, 3)))["model"] == version)
            return ok(api.identify(photo(person, 3)))["subject"]

        ok(api.enrol("Ada", *(photo(2, index) for index in range(3))))
        assert refusal(api.post("/models", json={})) == (409, "bad_weights")
        (tmp_path / "weights").symlink_to(dlib_folder)
        added = api.post("/models", json={"kind": "hybrid", "activate": True})
        assert (added.status_code, added.json()["name"]) == (201, "hybrid-1")
        ok(api.enrol("Grace", *(photo(1, index) for index in range(3))))
        assert [named(person, "hybrid-1") for person in (2, 1, 5)] == ["Ada", "Grace", None]

        assert "Davis E. King" in server.run("models", "show", "--output", "modes").stdout
        assert len(list((tmp_path / "modes").glob("*-modes.png"))) == 3

        server.run("models", "rollback")
        assert [named(person, "flexible-1") for person in (2, 1, 5)] == ["Ada", "Grace", None]


def test_offline_nothing_is_asked_for(tmp_path, publisher):
    with publisher.customer(tmp_path, offline=1) as server:
        assert refusal(server.api().post("/models", json={})) == (409, "bad_weights")
        assert "offline" in server.run("models", "add", "hybrid", check=False).stderr
        assert "offline" in ok(server.api().get("/models/active"))["notice"]
    assert publisher.asked == []


def test_an_installation_that_fell_back_improves_by_itself(tmp_path, publisher):
    """The test embedder stands in for SFace, which takes the same input."""
    embedder = (onnx_weights() / TEST_EMBEDDER).read_bytes()
    with publisher.customer(tmp_path, sface=embedder) as server:
        api = server.api()

        def becomes(name):
            eventually(lambda: ok(api.get("/models/active"))["name"] == name, START_SECONDS)
            server.wait_until_ready()
            assert [ok(api.identify(photo(p, 3)))["subject"] for p in (2, 5)] == ["Ada", None]
            return ok(api.get("/models/active"))

        ok(api.enrol("Ada", *(photo(2, index) for index in range(3))))
        eventually(lambda: ok(api.get("/models"))["installing"]["failure"])
        for said in (becomes("flexible-1")["notice"], server.log_file.read_text()):
            assert f"{SFACE.name} could not be fetched" in said and "403" in said

        grace = ok(api.enrol("Grace", photo(1)))["subject_id"]
        server.execute(faces.update().where(faces.c.subject_id == grace).values(crop=blank()))
        publisher.files = {file.name: file.read(onnx_weights()) for file in LIVENESS}
        eventually(lambda: "not switched" in ok(api.get("/models/active"))["notice"], START_SECONDS)
        assert "Grace" not in server.log_file.read_text()
        ok(api.delete(f"/subjects/{grace}"))
        checked = becomes("flexible-2")
        assert (checked["liveness"], checked["warning"]) == (True, None)

        publisher.files |= {SFACE.name: embedder, YUNET.name: YUNET.read(onnx_weights())}
        hybrid = becomes("hybrid-1")
        assert (hybrid["liveness"], hybrid["notice"]) == (True, None)
        assert "SFace" in hybrid["licence"] and "MiniFASNet" in hybrid["licence"]
        eventually(lambda: ok(api.get("/models"))["installing"] is None)
    assert publisher.sent == sum(map(len, publisher.files.values()))


def test_the_service_answers_during_a_download_which_an_operators_choice_ends(tmp_path, publisher):
    publisher.files, publisher.bytes_a_second = {SFACE.name: bytes(SFACE.size)}, 100_000
    server = publisher.customer(tmp_path)
    with server:
        api = server.api()
        eventually(lambda: ok(api.get("/models"))["installing"]["received"])
        assert "Fetching the networks: " in server.run("models", "list").stdout
        assert "Fetching the networks." in [line["message"] for line in server.log()]
        ok(api.enrol("Ada", photo(2)))

        chosen = server.run("models", "activate", "flexible-1")
        assert "lets nobody in" in chosen.stderr
        assert ok(api.get("/models"))["installing"] is None
        eventually(lambda: publisher.sending == 0)
    publisher.asked.clear()
    with server:
        assert ok(server.api().get("/models"))["installing"] is None
    assert publisher.asked == []
