"""What each release stored opens whole in this code. `.ci/upgrade` runs it.

The new servers have no weights folder, and may download nothing.
"""

import os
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
from tests.upgrade.release import FIRST, RELEASES, SECOND, ReleasedServer, make_model_files

VERSIONS = {
    "flexible": {"active": "flexible", "pinned": "trained"},
    "hybrid": {"active": "hybrid", "standby": "flexible"},
    "trained": {"active": "trained"},
    "embedder": {"active": "embedder"},
}
"""For each kind of site, the model file in each role."""
BACKENDS = {
    FIRST: {
        "flexible": "postgres",
        "hybrid": "sqlite",
        "trained": "postgres",
        "embedder": "sqlite",
    },
    SECOND: {"flexible": "sqlite", "hybrid": "postgres", "trained": "sqlite", "embedder": "sqlite"},
}
"""The database of each release's sites."""


@dataclass(frozen=True)
class Site:
    """A stopped server of a release, and what it said."""

    with_events: bool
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
    @cache
    def make(release):
        trained = None if release == FIRST else make(FIRST)["trained"]
        return make_model_files(release, tmp_path_factory.mktemp("models"), trained)

    return make


@pytest.fixture(scope="module")
def site(tmp_path_factory, model_files):
    @cache
    def build(release, kind):
        folder, url = tmp_path_factory.mktemp(kind), new_database(BACKENDS[release][kind])
        server, roles = ReleasedServer(release, folder, database_url=url), VERSIONS[kind]
        with_events = release != FIRST
        for file in roles.values():
            server.run("models", "import", model_files(release)[file])
        with server:
            api = server.api()
            names = [version["name"] for version in ok(api.get("/models"))["items"]]
            versions = dict(zip(roles, names, strict=True))
            if "pinned" in roles:
                ok(api.patch(f"/models/{versions['pinned']}", json={"pinned": True}))
            keys = fill(server, with_events=with_events)
            said = {}
            for role in reversed(roles):  # Each takes a turn, so each has all its templates.
                switch(server, f"/models/{versions[role]}/activate")
                said[role] = answers(server)
            contents, models = everything(server, with_events=with_events), cards(server)
        server.run("backup", "backup.zip")  # A key's very last use is written only at the stop.
        assert {reply["subject"] for _, reply in said["active"]} == {*NAMES[:3], None}
        backup = folder / "backup.zip"
        return Site(with_events, folder, url, backup, keys, versions, said, contents, models)

    return build


def assert_whole(server, old):
    stored = everything(server, with_events=old.with_events)
    assert without_new_fields(stored, old.contents) == old.contents
    for role in ("active", "pinned"):
        if role in old.versions:
            assert_same_people_named(answers(server, old.versions[role]), old.answers[role])
    for now, before in zip(cards(server), old.cards, strict=True):
        assert_same_model(now, before)
    assert_new_defaults(server.api(), old)
    live, revoked = (server.api(key=key) for key in old.keys)
    own = ok(live.get("/keys/self"))
    assert (own["door"], own["require_live"]) == ("Door", True)
    ok(server.api().patch(f"/keys/{own['id']}", json={"require_live": False}))
    assert ok(live.identify(photo(0)))["subject"] == NAMES[0]
    assert refusal(revoked.identify(photo(0))) == (401, "unknown_key")
    arrivals = ok(server.api().get("/arrivals"))["items"]
    assert (NAMES[0], "Door") in {(arrival["subject"], arrival["door"]) for arrival in arrivals}


def assert_new_defaults(api, old):
    if not old.with_events:  # Of its keys, only those that are `decision_only` require a live face.
        keys = ok(api.get("/keys"))["items"]
        assert {key["name"]: key["require_live"] for key in keys} == {
            "Door": True,
            "Archive": False,
        }
        assert all(key["watch_requires_live"] and not key["allow_unsure"] for key in keys)
    (ada,) = ok(api.get("/subjects", params={"subject": NAMES[0], "collection": COLLECTION}))[
        "items"
    ]
    assert (ada["groups"], ada["time_zone"]) == ([], "UTC")
    settings = ok(api.get(f"/collections/{COLLECTION}"))
    assert (settings["keep_arrivals_days"], settings["cooldown_seconds"]) == (90, 60)
    matches = ok(api.get("/identifications", params={"subject": NAMES[1]}))["items"]
    assert {one["nearest"] for one in matches} == {NAMES[1]}


@pytest.fixture
def key_file(tmp_path):
    (tmp_path / "key").write_bytes(os.urandom(32))
    return tmp_path / "key"


@pytest.mark.parametrize("kind", VERSIONS)
@pytest.mark.parametrize("release", RELEASES)
def test_a_database_opens_whole(site, key_file, release, kind):
    old, key = site(release, kind), key_file if kind == "flexible" else None
    server = Server(old.folder, database_url=old.database_url, encryption_key_file=key)
    if key:
        server.run("encrypt")
    with server:
        assert_whole(server, old)
        api = server.api(COLLECTION)
        ok(api.enrol("Newcomer", photo(7), photo(7, 1)))
        assert ok(api.identify(photo(7)))["subject"] == "Newcomer"
        ok(api.delete(f"/subjects/{ok(api.identify(photo(7)))['subject_id']}"))
        if "standby" in old.versions:
            switch(server, "/models/rollback")
            assert_same_people_named(answers(server), old.answers["standby"])


@pytest.mark.parametrize(
    ("release", "kind", "target", "encrypted"),
    [
        (FIRST, "hybrid", "postgres", False),
        (FIRST, "trained", "sqlite", True),
        (SECOND, "flexible", "postgres", True),
        (SECOND, "embedder", "sqlite", False),
    ],
)
def test_a_backup_restores_whole(site, tmp_path, key_file, release, kind, target, encrypted):
    old, key = site(release, kind), key_file if encrypted else None
    server = Server(tmp_path, database_url=new_database(target), encryption_key_file=key)
    server.run("restore", old.backup)
    with server:
        assert_whole(server, old)


@pytest.mark.parametrize("release", RELEASES)
def test_exported_models_name_the_same_people(site, model_files, tmp_path, release):
    server = Server(tmp_path)
    for kind in VERSIONS:
        server.run("models", "import", model_files(release)[kind])
    with server:
        fill(server, with_events=False)
        for kind, version in zip(VERSIONS, cards(server), strict=True):
            old = site(release, kind)
            switch(server, f"/models/{version['name']}/activate")
            assert_same_people_named(answers(server), old.answers["active"])
            assert_same_model(version, old.cards[0])


def test_a_merge_by_the_first_release_survives_a_restore(tmp_path):
    with ReleasedServer(FIRST, tmp_path) as released:
        enrol_everybody(released)
        key = {"name": "CompreFace", "scopes": ["admin"], "collection": COLLECTION}
        api = released.api(key=ok(released.api().post("/keys", json=key))["key"])
        released.run("backup", "backup.zip")
        ok(api.put(f"/api/v1/recognition/subjects/{NAMES[0]}", json={"subject": NAMES[1]}))
        merged = everything(released, with_events=False)["subjects"]
    server = Server(tmp_path)
    server.run("restore", "backup.zip", "--replace")
    with server:
        subjects = everything(server, with_events=False)["subjects"]
        assert without_new_fields(subjects, merged) == merged
