import json

import pytest
from click.testing import CliRunner

from mien_service.cli import main
from mien_service.client import Client
from tests.support.faces import photo


@pytest.fixture
def client(server, collection):
    with Client(server.url, server.key, collection=collection) as connected:
        yield connected


@pytest.fixture
def staff(client):
    """Ada, Grace and Alan are people 0, 1 and 2, each enrolled with their first four photos."""
    for person, name in enumerate(["Ada", "Grace", "Alan"]):
        client.enrol(name, [photo(person, index) for index in range(4)])


@pytest.fixture
def key_for(server, collection):
    """Makes keys that are bound to the test's collection."""

    def issue(scopes, **options):
        fields = {"name": "test", "scopes": scopes, "collection": collection, **options}
        return server.api().post("/keys", json=fields).json()["key"]

    return issue


@pytest.fixture
def mien(server, collection, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and checks its exit code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MIEN_DATA_DIR", raising=False)
    settings = {"MIEN_URL": server.url, "MIEN_API_KEY": server.key, "MIEN_COLLECTION": collection}

    def run(*arguments, exits=0, typing=None, **environment):
        runner = CliRunner(env=settings | environment, catch_exceptions=False)
        result = runner.invoke(main, arguments, input=typing)
        assert result.exit_code == exits, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run
