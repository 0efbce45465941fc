"""The ways to a hybrid version: a first start, the command line and the API."""

import hashlib
from dataclasses import replace

import pytest
from click.testing import CliRunner

from mien_models.networks.weights import LIVENESS, NETWORKS, SFACE, YUNET
from mien_service.cli import main
from mien_service.operations import hybrid
from mien_service.settings import Settings
from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.networks import TEST_EMBEDDER, dlib_weights, onnx_weights
from tests.support.server import Server, eventually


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


@pytest.mark.parametrize(("answer", "cause"), [(403, "403"), ("stall", "nothing came")])
def test_a_first_start_without_the_hub_serves_flexible_and_says_why(
    tmp_path, publisher, answer, cause
):
    publisher.files = {SFACE.name: answer}
    server = Server(tmp_path, offline=None)
    with server:
        (version,) = ok(server.api().get("/models"))["items"]
        assert (version["kind"], version["state"]) == ("flexible", "active")
        for said in (version["notice"], server.log_file.read_text()):
            assert cause in said
            assert "mien models add hybrid" in said
    publisher.asked.clear()
    with server:
        assert publisher.asked == []


def test_offline_nothing_is_asked_for(tmp_path, publisher):
    with Server(tmp_path) as server:
        assert refusal(server.api().post("/models", json={})) == (409, "bad_weights")
        assert "offline" in server.run("models", "add", "hybrid", check=False).stderr
    assert publisher.asked == []


@pytest.fixture
def published(publisher, monkeypatch):
    """Every default file. The test embedder stands in for SFace, which takes the same input."""
    graph = (onnx_weights() / TEST_EMBEDDER).read_bytes()
    stand_in = replace(SFACE, size=len(graph), sha256=hashlib.sha256(graph).hexdigest())
    monkeypatch.setitem(NETWORKS, "sface", (stand_in, YUNET))
    monkeypatch.delenv("MIEN_OFFLINE", raising=False)
    moved = [replace(file, url=f"{publisher.url}/{file.name}") for file in LIVENESS]
    monkeypatch.setattr(hybrid, "LIVENESS", moved)
    publisher.files = {file.name: file.read(onnx_weights()) for file in (YUNET, *LIVENESS)}
    publisher.files[SFACE.name] = graph
    return publisher.files


def test_the_other_networks_do_not_wait_for_the_liveness_graphs(tmp_path, published, caplog):
    late = LIVENESS[1]
    graph, published[late.name] = published[late.name], 503
    folder = hybrid.gather_weights(Settings(data_dir=tmp_path)).weights
    assert SFACE.find(folder) and not late.find(folder)
    assert f"{late.name} could not be fetched" in caplog.text
    published[late.name] = graph
    assert late.read(hybrid.gather_weights(Settings(data_dir=tmp_path)).weights) == graph


@pytest.mark.usefixtures("published")
def test_the_default_networks_are_fetched_tested_and_served(tmp_path):
    server = Server(tmp_path)
    added = CliRunner().invoke(main, ["models", "add", "hybrid", "--data-dir", server.data_dir])
    assert added.exit_code == 0, added.output
    assert "rank their own face first" in added.output
    with server:
        api = server.api()
        ok(api.enrol("Ada", photo(2)))
        assert [ok(api.identify(photo(p, 3)))["subject"] for p in (2, 5)] == ["Ada", None]
        version = ok(api.get("/models/active"))
        assert (version["notice"], "SFace" in version["licence"]) == (None, True)
        assert "MiniFASNet" in version["licence"]
