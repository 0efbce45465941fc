import pytest

from tests.support.receivers import Receiver
from tests.support.site import Site


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def site(server, collection):
    with Site(server, collection) as made:
        yield made


@pytest.fixture
def any_site(any_server, collection):
    """On each database in turn."""
    with Site(any_server, collection) as made:
        yield made
