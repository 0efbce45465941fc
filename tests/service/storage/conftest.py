from contextlib import closing

import pytest

from mien_service.storage.database import Database
from mien_service.storage.schema import migrate
from tests.support.postgres import new_database


@pytest.fixture
def address(backend, tmp_path):
    return new_database(backend) or f"sqlite:///{tmp_path}/mien.db"


@pytest.fixture
def database(address):
    with closing(Database(address)) as database:
        migrate(database)
        yield database
