"""Servers that tests share. A test keeps to its own collection, and leaves the rest as it was."""

import os
import signal
import uuid

import pytest

from mien_models.bundle.archive import SHIPPED
from tests.support.models import write_copy
from tests.support.postgres import BACKENDS, new_database
from tests.support.server import Server

os.environ["MIEN_OFFLINE"] = "1"
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

SLOWEST = "test_adding_hybrid.py", "test_versions.py", "test_trainer.py"


def pytest_collection_modifyitems(items):
    """The slowest files begin first, so that no process is left to finish alone."""
    items.sort(key=lambda item: item.path.name not in SLOWEST)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`mien serve` on SQLite."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), database_url=new_database()) as running:
        yield running


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def any_server(request, backend):
    """The shared server of each database in turn."""
    return request.getfixturevalue("server" if backend == "sqlite" else "postgres_server")


@pytest.fixture
def collection():
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def api(any_server, collection):
    """An administrator's client, in an empty collection, on each database in turn."""
    with any_server.api(collection) as client:
        yield client


@pytest.fixture
def other_model(tmp_path):
    """A model file that differs from the shipped one only in its card."""
    return write_copy(SHIPPED / "flexible.npz", tmp_path / "other.npz")
