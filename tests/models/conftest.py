import pytest

from mien_models.bundle.archive import SHIPPED, read_arrays
from mien_models.pipeline import Pipeline


@pytest.fixture(scope="session")
def model():
    return Pipeline.from_arrays(read_arrays(SHIPPED))
