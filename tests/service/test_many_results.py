"""However many results there are, no transaction touches more than a batch of them."""

import io
import json
import tracemalloc
import zipfile
from contextlib import contextmanager
from datetime import timedelta

import pytest
import sqlalchemy as sa

from mien_service.errors import Unavailable
from mien_service.operations import collections, erase, subjects
from mien_service.operations.call import Call
from mien_service.operations.export import export_subject
from mien_service.operations.identifications import list_identifications
from mien_service.operations.maintenance import maintenance
from mien_service.schemas.collections import CollectionSettings
from mien_service.schemas.identifications import IdentificationQuery
from mien_service.schemas.subjects import NewSubject
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage import retention, tables
from mien_service.storage.collections import change, ensure
from tests.support.disk import bytes_in
from tests.support.postgres import new_database
from tests.support.results import add_results
from tests.support.server import eventually

MANY = 4 * retention.BATCH


@pytest.fixture
def call(backend, tmp_path):
    with Service(Settings(data_dir=tmp_path, database_url=new_database(backend))) as service:
        yield Call.local(service)


def enrolled(call, name, collection="gym"):
    return subjects.create_subject(call, NewSubject(subject=name, collection=collection)).subject_id


def rows(call, table, *conditions):
    with call.service.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table).where(*conditions))


def listed(call, **filters):
    return list_identifications(call, IdentificationQuery(limit=1000, **filters)).items


def finish_in_the_background(call):
    with maintenance(call.service):
        eventually(lambda: not rows(call, tables.erasures), 60)


@contextmanager
def statements():
    seen = []

    def note(connection, cursor, statement, parameters, context, many):
        seen.append((statement, parameters))

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        yield seen
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)


def test_an_erased_subject_is_hidden_at_once_and_cleared_in_batches(call):
    ada, grace = enrolled(call, "Ada"), enrolled(call, "Grace")
    add_results(call.service.database, MANY, [ada, grace], "gym")
    assert erase.erase_subject(call, ada)
    named = tables.identifications.c.subject_id == ada
    assert rows(call, tables.identifications, named) == MANY - retention.BATCH
    assert {(entry.subject, entry.subject_id) for entry in listed(call)} == {(None, None)}
    assert listed(call, subject_id=ada) == []
    finish_in_the_background(call)
    assert rows(call, tables.candidates) == rows(call, tables.identifications) == MANY
    for table in (tables.candidates, tables.identifications):
        assert rows(call, table, table.c.subject_id == ada) == 0


def test_retention_changes_at_once_and_brings_nothing_back(call):
    ada = enrolled(call, "Ada")
    for hours, count in ((30, 1), (5, MANY), (0, 2)):
        add_results(call.service.database, count, [ada], "gym", timedelta(hours=hours))

    def keep(hours):
        collections.set_collection(call, "gym", CollectionSettings(keep_results_hours=hours))
        return len(listed(call, until=tables.now() - timedelta(hours=10))), len(listed(call))

    assert [keep(100), keep(1), keep(100)] == [(0, MANY), (0, 2), (0, 2)]
    assert rows(call, tables.identifications) == MANY + 3
    finish_in_the_background(call)
    assert rows(call, tables.identifications) == rows(call, tables.candidates) == 2


def test_expired_results_are_removed_from_every_collection(call):
    with call.service.write() as connection:
        change(connection, "long", keep_results_hours=100)
    for collection in ("empty", "long", "other"):
        add_results(call.service.database, 300, ["nobody"], collection, timedelta(hours=25))
    add_results(call.service.database, 1, ["nobody"], "other")
    with maintenance(call.service):
        eventually(lambda: rows(call, tables.identifications) == 301, 60)
    assert len(listed(call, collection="long")) == 300


def test_a_collection_made_again_has_none_of_the_old_results(call):
    add_results(call.service.database, MANY, [enrolled(call, "Ada")], "gym")
    assert collections.erase_collection(call, "gym")
    add_results(call.service.database, 1, [enrolled(call, "Grace")], "gym")
    assert [entry.subject for entry in listed(call)] == ["Grace"]
    finish_in_the_background(call)
    assert rows(call, tables.identifications) == 1


@pytest.mark.parametrize("backend", ["sqlite"])
def test_an_erasure_stands_though_the_settings_cannot_be_read_after_it(call, tmp_path, monkeypatch):
    def timed_out():
        raise Unavailable("database_unavailable", "The database does not answer.")

    ada = enrolled(call, "Xanthippe")
    monkeypatch.setattr(call.service.cache, "refresh", timed_out)
    assert erase.erase_subject(call, ada)
    assert b"Xanthippe" not in bytes_in(tmp_path)
    assert call.service.cache.if_fresh() is None


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_page_of_results_is_read_in_order_from_an_index(call):
    ada = enrolled(call, "Ada")
    add_results(call.service.database, 3, [ada], "gym")
    after = list_identifications(call, IdentificationQuery(limit=1)).next
    for filters, index in [
        ({}, "by_age"),
        ({"collection": "gym"}, "by_collection"),
        ({"subject": "Ada"}, "by_subject"),
        ({"subject_id": ada, "collection": "gym"}, "by_subject"),
    ]:
        with statements() as seen:
            assert len(listed(call, after=after, **filters)) == 2
        with call.service.database.read() as connection:
            query, values = seen[-1]
            plan = str(connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}", values).all())
        assert f"SEARCH identifications USING INDEX identifications_{index}" in plan
        assert "TEMP B-TREE" not in plan


@pytest.mark.parametrize("backend", ["sqlite"])
def test_an_export_takes_less_memory_than_its_text(call):
    ada = enrolled(call, "Ada")
    add_results(call.service.database, 12_000, [ada], "gym")
    tracemalloc.start()
    exported = export_subject(call, ada)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    text = zipfile.ZipFile(io.BytesIO(exported)).read("identifications.json")
    assert len(json.loads(text)["items"]) == 12_000
    assert peak < len(text)


def test_a_thousand_collections_are_listed_in_a_few_statements(call):
    with call.service.database.write() as connection:
        for number in range(1000):
            ensure(connection, f"site {number}")
    enrolled(call, "Ada", "site 7")
    with statements() as seen:
        found = collections.list_collections(call).items
    assert len(seen) < 10
    assert len(found) == 1001
    assert [(one.name, one.subjects) for one in found if one.subjects] == [("site 7", 1)]
