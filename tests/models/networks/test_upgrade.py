"""From flexible to hybrid and back by the command line, on a running service."""

from tests.support.api import ok
from tests.support.faces import photo
from tests.support.server import Server, eventually


def test_people_carry_over_to_hybrid_and_back(tmp_path, dlib_folder):
    with Server(tmp_path) as server:
        api = server.api()

        def named(person, version):
            eventually(lambda: ok(api.identify(photo(person, 3)))["model"] == version)
            return ok(api.identify(photo(person, 3)))["subject"]

        ok(api.enrol("Ada", *(photo(2, index) for index in range(3))))
        server.run("models", "add", "hybrid", "--weights", dlib_folder, "--activate")
        ok(api.enrol("Grace", *(photo(1, index) for index in range(3))))
        assert [named(person, "hybrid-1") for person in (2, 1, 5)] == ["Ada", "Grace", None]

        assert "Davis E. King" in server.run("models", "show", "--output", "modes").stdout
        assert len(list((tmp_path / "modes").glob("*-modes.png"))) == 3

        server.run("models", "rollback")
        assert [named(person, "flexible-1") for person in (2, 1, 5)] == ["Ada", "Grace", None]
