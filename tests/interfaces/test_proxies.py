"""The client and the commands, under the environment's proxy variables."""

import os
import select
import socket
import socketserver
import threading

import pytest
from click.testing import CliRunner

from mien_service.cli import main
from mien_service.client import Client


class Socks(socketserver.BaseRequestHandler):
    """A SOCKS5 proxy that notes the host asked for, and always relays to the test's server."""

    def handle(self):
        client = self.request
        client.recv(3)
        client.sendall(b"\5\0")
        self.server.hosts.append(client.recv(262)[5:-2].decode())
        client.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.target) as service:
            other = {client: service, service: client}
            while data := (source := select.select(other, [], [])[0][0]).recv(2**16):
                other[source].sendall(data)


@pytest.fixture
def proxy(server, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as running:
        running.hosts, running.target = [], ("127.0.0.1", int(server.url.rpartition(":")[2]))
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def address(proxy, scheme):
    return f"{scheme}://127.0.0.1:{proxy.server_address[1]}"


@pytest.mark.parametrize("scheme", ["socks5", "socks", "http"])
def test_this_machine_is_reached_without_the_proxy(server, proxy, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", address(proxy, scheme))
    with Client(server.url, server.key) as client:
        assert list(client.models())
    assert proxy.hosts == []


def test_another_host_is_reached_through_socks(server, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", address(proxy, "socks5"))
    with Client("http://mien.test", server.key) as client:
        assert list(client.models())
    assert proxy.hosts == ["mien.test"]


def test_an_unusable_proxy_is_explained(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", address(proxy, "socks4"))
    result = CliRunner().invoke(main, ["subjects", "list", "--url", "http://mien.test"])
    assert result.exit_code == 3
    assert "ALL_PROXY" in result.output
