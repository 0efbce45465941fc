import pytest

from tests.support.publisher import Publisher


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Publisher() as running:
        yield running
