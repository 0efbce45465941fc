"""Which installations of the last release go on to fetch hybrid."""

from contextlib import closing
from dataclasses import asdict, replace

import pytest
import sqlalchemy as sa

from mien_models.bundle.archive import read_shipped
from mien_models.bundle.card import Card
from mien_service.storage import installations, schema, tables
from mien_service.storage.database import Database

SHIPPED = Card.from_arrays(read_shipped("flexible"))
ENTRY = (
    "INSERT INTO audit (id, created_at, key_id, action, target) VALUES ('1', 0, '', :action, '')"
)


@pytest.mark.parametrize(
    ("cards", "action", "goes_on"),
    [
        ([SHIPPED], "model.add", True),
        ([SHIPPED], "model.activate", False),
        ([replace(SHIPPED, notes="Trained here.")], "model.add", False),
        ([SHIPPED, replace(SHIPPED, kind="paper")], "model.add", False),
        ([], "key.create", False),
    ],
)
def test_only_one_whose_operator_chose_nothing(tmp_path, cards, action, goes_on):
    with closing(Database(f"sqlite:///{tmp_path}/mien.db")) as database:
        with database.alter() as connection:
            schema.upgrade(connection, "0004")
            connection.execute(sa.text(ENTRY), {"action": action})
            for card in cards:
                row = {"name": f"{card.kind}-1", "state": "active", "sha256": ""}
                connection.execute(tables.versions.insert(), row | {"card": asdict(card)})
        schema.migrate(database)
        with database.read() as connection:
            assert (installations.current(connection) is not None) == goes_on
