"""The addresses to which an event may go.

Connections are made to the addresses checked here, never to a name, which could resolve otherwise
a moment later.
"""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from mien_service.events.transport import Undelivered

_NAT64 = ip_network("64:ff9b::/96")
_METADATA = {ip_address(each) for each in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200")}
"""The clouds' metadata services that are not link-local."""


class RefusedAddress(Undelivered):
    pass


def resolve(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Undelivered("The receiver's host name cannot be resolved.") from None
    return permitted(str(address[0]) for *_, address in found)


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
