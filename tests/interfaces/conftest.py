import pytest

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
