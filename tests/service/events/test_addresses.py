"""The rule alone. Nothing here connects to the addresses that it names."""

import socket
import threading
import time

import pytest

from mien_service.domain.events import PendingEvent, Target
from mien_service.errors import Invalid
from mien_service.events import addresses
from mien_service.events.addresses import RefusedAddress, permitted, resolve
from mien_service.events.message import Message
from mien_service.events.mqtt.publisher import Publisher
from mien_service.events.signatures import new_secret
from mien_service.events.transport import Undelivered
from mien_service.events.webhook import Webhook
from mien_service.operations.call import Call
from mien_service.operations.targets import add_webhook
from mien_service.schemas.events import NewWebhook
from mien_service.service import Service
from mien_service.settings import Settings
from mien_service.storage.tables import now

REFUSED = [
    *("169.254.169.254", "169.254.0.1", "fe80::1", "fe80::1%eth0", "febf::1"),
    *("::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "fd00:ec2::254", "100.100.100.200"),
    *("0.0.0.0", "::", "224.0.0.1", "ff02::1"),
]


@pytest.mark.parametrize("address", REFUSED)
def test_link_local_and_metadata_addresses_are_refused(address):
    with pytest.raises(RefusedAddress):
        permitted([address])


def test_local_networks_and_the_internet_are_permitted():
    usual = ["127.0.0.1", "::1", "192.168.1.20", "10.0.0.1", "fd12::1", "169.255.0.1", "192.0.2.1"]
    assert permitted(usual) == usual


def test_a_name_is_judged_by_what_it_resolves_to(monkeypatch):
    names = {"one.test": ["169.254.169.254"], "both.test": ["fe80::1%2", "192.168.1.20"]}
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *_, **__: [(0, (each, 0)) for each in names[host]]
    )
    assert resolve("both.test", time.monotonic() + 60) == ["192.168.1.20"]
    with pytest.raises(RefusedAddress):
        resolve("one.test", time.monotonic() + 60)


def test_a_lookup_that_hangs_ends_at_the_deadline(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: release.wait() and [])
    with pytest.raises(Undelivered, match="cannot be resolved"):
        resolve("slow.test", time.monotonic() + 0.05)
    release.set()


def test_adding_and_sending_both_obey_the_rule(monkeypatch, receiver, tmp_path):
    """With the test's own receiver in the place of a refused address."""
    monkeypatch.setattr(addresses, "_refused", lambda address: address.is_loopback)
    with Service(Settings(data_dir=tmp_path)) as service, pytest.raises(Invalid) as refusal:
        add_webhook(Call.local(service), NewWebhook(url=receiver.url))
    assert refusal.value.code == "refused_address"

    def target(kind, scheme):
        url = f"{scheme}://localhost:{receiver.port}"
        return Target("id", kind, now(), [], None, None, 60, True, None, url, new_secret(), "mien")

    message = Message(PendingEvent("id", "test", now(), "key"), now(), late=False)
    for transport in (Webhook(target("webhook", "http")), Publisher(target("mqtt", "mqtt"), None)):
        with pytest.raises(RefusedAddress):
            transport.send(message, time.monotonic() + 10)
    assert receiver.calls == []
