"""The addresses to which an event may go.

Connections are made to the addresses checked here, never to a name, which could resolve otherwise
a moment later.
"""

import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from queue import Empty, SimpleQueue

from mien_service.events.transport import Undelivered

_NAT64 = ip_network("64:ff9b::/96")
_METADATA = {ip_address(each) for each in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200")}
"""The clouds' metadata services that are not link-local."""


class RefusedAddress(Undelivered):
    pass


def resolve(host: str, deadline: float) -> list[str]:
    """The system's lookup has no timeout, so it runs in a thread that can be left behind."""
    answers = SimpleQueue[list[str]]()

    def look_up() -> None:
        try:
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            found = []
        answers.put([str(address[0]) for *_, address in found])

    threading.Thread(target=look_up, name="lookup", daemon=True).start()
    with suppress(Empty):
        if addresses := answers.get(timeout=max(deadline - time.monotonic(), 0)):
            return permitted(addresses)
    raise Undelivered("The receiver's host name cannot be resolved.")


def permitted(addresses: Iterable[str]) -> list[str]:
    """A `.local` name usually has a link-local address beside a usable one, which is kept."""
    if usable := [each for each in dict.fromkeys(addresses) if not _refused(ip_address(each))]:
        return usable
    raise RefusedAddress(
        "Mien sends nothing to a link-local, multicast, unspecified or cloud metadata address."
    )


def _refused(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    special = address.is_link_local or address.is_multicast or address.is_unspecified
    return special or address in _METADATA
