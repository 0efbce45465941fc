"""What the last release stored opens whole in this code. `.ci/upgrade` runs it.

The new servers have no weights folder, and may download nothing.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.support.api import ok, refusal
from tests.support.faces import photo
from tests.support.postgres import new_database
from tests.support.server import Server
from tests.upgrade.contents import (
    COLLECTION,
    NAMES,
    answers,
    assert_same_model,
    assert_same_people_named,
    cards,
    enrol_everybody,
    everything,
    fill,
    switch,
    without_new_fields,
)
from tests.upgrade.release import ReleasedServer, make_model_files

VERSIONS = {
    "flexible": {"active": "flexible", "pinned": "trained"},
    "hybrid": {"active": "hybrid", "standby": "flexible"},
    "trained": {"active": "trained"},
    "embedder": {"active": "embedder"},
}
"""For each kind of site, the model file in each role."""


@dataclass(frozen=True)
class Site:
    """A stopped server of the last release, and what it said."""

    folder: Path
    database_url: str | None
    backup: Path
    keys: tuple[str, str]
    versions: dict[str, str]
    answers: dict[str, list]
    contents: dict
    cards: list


@pytest.fixture(scope="module")
def model_files(tmp_path_factory):
    return make_model_files(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="module")
def site(tmp_path_factory, model_files):
    @cache
    def build(kind, backend):
        folder, url, roles = tmp_path_factory.mktemp(kind), new_database(backend), VERSIONS[kind]
        server = ReleasedServer(folder, database_url=url)
        for file in roles.values():
            server.run("models", "import", model_files[file])
        with server:
            api = server.api()
            names = [version["name"] for version in ok(api.get("/models"))["items"]]
            versions = dict(zip(roles, names, strict=True))
            if "pinned" in roles:
                ok(api.patch(f"/models/{versions['pinned']}", json={"pinned": True}))
            keys = fill(server)
            said = {}
            for role in reversed(roles):  # Each takes a turn, so each has all its templates.
                switch(server, f"/models/{versions[role]}/activate")
                said[role] = answers(server)
            contents, models = everything(server), cards(server)
            server.run("backup", "backup.zip")
        assert {reply["subject"] for _, reply in said["active"]} == {*NAMES[:3], None}
        return Site(folder, url, folder / "backup.zip", keys, versions, said, contents, models)

    return build


def assert_whole(server, old):
    assert without_new_fields(everything(server), old.contents) == old.contents
    for role in ("active", "pinned"):
        if role in old.versions:
            assert_same_people_named(answers(server, old.versions[role]), old.answers[role])
    for now, before in zip(cards(server), old.cards, strict=True):
        assert_same_model(now, before)
    assert_new_defaults(server.api())
    live, revoked = (server.api(key=key) for key in old.keys)
    assert ok(live.identify(photo(0)))["subject"] == NAMES[0]
    assert refusal(revoked.identify(photo(0))) == (401, "unknown_key")
    (arrival,) = ok(server.api().get("/arrivals"))["items"]
    assert (arrival["subject"], arrival["door"]) == (NAMES[0], "Door")


def assert_new_defaults(api):
    """Of the keys that were there, only those that are `decision_only` require a live face."""
    keys = ok(api.get("/keys"))["items"]
    assert {key["name"]: key["require_live"] for key in keys} == {"Door": True, "Archive": False}
    assert all(key["watch_requires_live"] and not key["allow_unsure"] for key in keys)
    settings = ok(api.get(f"/collections/{COLLECTION}"))
    assert (settings["keep_arrivals_days"], settings["cooldown_seconds"]) == (90, 60)
    matches = ok(api.get("/identifications", params={"subject": NAMES[1]}))["items"]
    assert {one["nearest"] for one in matches} == {NAMES[1]}


@pytest.mark.parametrize(
    ("kind", "backend"),
    [(kind, "sqlite") for kind in VERSIONS]
    + [(kind, "postgres") for kind in ("flexible", "hybrid", "trained")],
)
def test_a_database_opens_whole(site, kind, backend):
    old = site(kind, backend)
    with Server(old.folder, database_url=old.database_url) as server:
        assert_whole(server, old)
        api = server.api(COLLECTION)
        ok(api.enrol("Newcomer", photo(7), photo(7, 1)))
        assert ok(api.identify(photo(7)))["subject"] == "Newcomer"
        ok(api.delete(f"/subjects/{ok(api.identify(photo(7)))['subject_id']}"))
        if "standby" in old.versions:
            switch(server, "/models/rollback")
            assert_same_people_named(answers(server), old.answers["standby"])


@pytest.mark.parametrize(
    ("kind", "source", "target"),
    [
        ("flexible", "sqlite", "postgres"),
        ("hybrid", "postgres", "sqlite"),
        ("trained", "sqlite", "sqlite"),
    ],
)
def test_a_backup_restores_whole(site, tmp_path, kind, source, target):
    old, server = site(kind, source), Server(tmp_path, database_url=new_database(target))
    server.run("restore", old.backup)
    with server:
        assert_whole(server, old)


def test_exported_models_name_the_same_people(site, model_files, tmp_path):
    server = Server(tmp_path)
    for kind in VERSIONS:
        server.run("models", "import", model_files[kind])
    with server:
        fill(server)
        for kind, version in zip(VERSIONS, cards(server), strict=True):
            old = site(kind, "sqlite")
            switch(server, f"/models/{version['name']}/activate")
            assert_same_people_named(answers(server), old.answers["active"])
            assert_same_model(version, old.cards[0])


def test_a_merge_by_the_last_release_survives_a_restore(tmp_path):
    with ReleasedServer(tmp_path) as released:
        enrol_everybody(released)
        key = {"name": "CompreFace", "scopes": ["admin"], "collection": COLLECTION}
        api = released.api(key=ok(released.api().post("/keys", json=key))["key"])
        released.run("backup", "backup.zip")
        ok(api.put(f"/api/v1/recognition/subjects/{NAMES[0]}", json={"subject": NAMES[1]}))
        merged = everything(released)["subjects"]
    server = Server(tmp_path)
    server.run("restore", "backup.zip", "--replace")
    with server:
        assert without_new_fields(everything(server)["subjects"], merged) == merged
