"""The `paper` version, served."""

import pytest

from tests.service.workers import test_warm_up
from tests.support.api import ok, refusal
from tests.support.faces import blank, photo
from tests.support.server import Server

CUES = ["shape", "grey", "profiles"]
NOSE = "46,64"


@pytest.fixture(scope="module")
def paper_server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("paper"))
    server.run("models", "add", "paper")
    with server:
        yield server


def test_it_answers_every_route(paper_server, collection, tmp_path):
    api = paper_server.api(collection)
    for person, name in enumerate(("Ada", "Edsger", "Grace")):
        assert not ok(api.enrol(name, *(photo(person, i) for i in range(5))))["rejected"]

    answer = ok(api.identify(photo(2, 5), nose=NOSE))
    assert (answer["subject"], list(answer["matches"][0]["cues"])) == ("Grace", CUES)
    assert ok(api.identify(photo(2, 5)))["subject"] == "Grace"
    assert list(ok(api.identify(photo(2, 5), cues="grey"))["matches"][0]["cues"]) == ["grey"]
    assert ok(api.identify(photo(5), nose=NOSE))["decision"] == "unknown"
    assert refusal(api.identify(blank())) == (422, "no_face")

    for against in ({"subject": "Grace"}, {"other_image": photo(2, 4)}):
        assert ok(api.verify(photo(2, 5), **against))["decision"] == "match"
        assert ok(api.verify(photo(5), **against))["decision"] == "unknown"

    (face,) = ok(api.upload("/analyse", image=photo(0)))["faces"]
    assert (len(face["landmarks"]), face["occluded"]) == (153, [])
    for path in ("/analyse", "/reconstruct"):
        drawn = api.upload(path, headers={"Accept": "image/png"}, image=photo(0))
        assert drawn.content.startswith(b"\x89PNG")
    assert len(ok(api.upload("/reconstruct", image=photo(0)))["parameters"]["grey"]) == 67

    version = ok(api.get("/models/active"))
    assert (version["kind"], version["cues"]) == ("paper", CUES)
    assert version["matrices"].keys() >= {
        "shape_model.pca.modes",
        "landmarks.search.levels.fine.on_landmark.covariance",
        "encoder.appearance.grey_model.modes",
        "encoder.discriminants.profiles.functions",
    }
    paper_server.run("models", "show", "--output", tmp_path)
    assert (tmp_path / "shape-modes.png").exists()


def test_no_job_compiles_or_loads_a_kernel(paper_server, collection):
    test_warm_up.test_no_job_compiles_or_loads_a_kernel(paper_server, collection)
