import pytest

from mien_models.versions.loading import load_shipped


@pytest.fixture(scope="session")
def model():
    return load_shipped()
