import pytest

from mien_models.archive import SHIPPED, read_arrays
from mien_models.face_model import FaceModel


@pytest.fixture(scope="session")
def model():
    return FaceModel.from_arrays(read_arrays(SHIPPED))
