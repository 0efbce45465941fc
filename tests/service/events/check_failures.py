"""Events across kills, replicas and restores: `pytest tests/service/events/check_failures.py`."""

import threading
from collections import Counter

from tests.support.api import ok
from tests.support.postgres import new_database
from tests.support.receivers import Mosquitto, Receiver, Subscriber, needs_mosquitto
from tests.support.server import Server, eventually
from tests.support.site import Site


def ids_of(receiver):
    return Counter(call.headers["webhook-id"] for call in receiver.calls)


def test_a_kill_loses_no_acknowledged_arrival(tmp_path, backend, receiver):
    """One receiver is down at the kill. The other is in the middle of a call, never answered."""
    killed = threading.Event()
    with (
        Receiver(lambda *_: killed.wait(120) and None) as hanging,
        Server(tmp_path, database_url=new_database(backend)) as server,
    ):
        site = Site(server, "gym")
        targets = [site.add(each.url) for each in (receiver, hanging)]
        receiver.stop()
        ids = {site.arrive()}
        hanging.events(1)
        ids |= {site.arrive() for _ in range(5)}
        server.kill()
        killed.set()
        hanging.calls.clear()
        hanging.answer = 200
        receiver.start()
        site.connect(server.start().wait_until_ready())
        for target in targets:
            assert {one["state"] for one in site.settled(target)} == {"delivered"}
    assert ids_of(receiver) == ids_of(hanging) == Counter(ids)


@needs_mosquitto
def test_one_replica_sends_each_event_and_another_takes_over(tmp_path, backend, receiver):
    shared = {"data_dir": tmp_path / "data", "database_url": new_database(backend)}
    with (
        Mosquitto(tmp_path) as broker,
        Subscriber(broker, "mien/#") as subscriber,
        Server(tmp_path / "a", **shared) as first,
        Server(tmp_path / "b", **shared) as second,
    ):
        site, ids = Site(first, "gym"), []
        webhook, mqtt = site.add(receiver.url), site.add(broker.url)
        eventually(lambda: second.api("gym").names())
        for server in (first, second) * 15:
            site.connect(server)
            ids.append(site.arrive())
        for target in (webhook, mqtt):
            assert {one["attempts"] for one in site.settled(target)} == {1}
        receiver.stop()
        ids.append(site.arrive())
        eventually(lambda: site.deliveries(webhook)[0]["error"])
        site.settled(mqtt)
        second.kill()
        site.connect(first)
        receiver.start()
        site.settled(webhook)
        eventually(lambda: b"offline" in [one.payload for one in subscriber.under("mien/status")])
        eventually(lambda: subscriber.latest("mien/status") == {"mien/status": b"online"})
        first.stop()
        eventually(lambda: subscriber.latest("mien/status") == {"mien/status": b"offline"})
    assert ids_of(receiver) == Counter(ids)
    assert len(subscriber.under("mien/arrival")) == len(ids)


def test_a_restore_sends_nothing_again_and_brings_back_no_removed_target(
    tmp_path, backend, receiver
):
    with Server(tmp_path, database_url=new_database(backend)) as server:
        site = Site(server, "gym")
        kept, removed = site.add(receiver.url), site.add(f"{receiver.url}/removed")
        receiver.stop()
        before = site.arrive()
        server.run("backup", tmp_path / "backup.zip")
        ok(site.api.delete(removed["path"]))
        receiver.start()
        site.settled(kept)
        server.run("restore", tmp_path / "backup.zip", "--replace")
        assert [one["id"] for one in ok(site.api.get("/webhooks"))["items"]] == [kept["id"]]
        after = server.wait_until_ready() and site.arrive()
        site.settled(kept)
    assert ids_of(receiver) == Counter([before, after])
