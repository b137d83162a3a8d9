"""Where a webhook may point. Otherwise an owner could use the server to reach the network behind it."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python call these global: protocol assignments, tunnels, and the address of Azure's own services.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2002::/16")]
_LONGEST_LABEL, _LAST_PORT = 63, 65535


class PrivateAddress(Exception):
    pass


def parse_url(text: str) -> httpx.URL | None:
    """None unless it is a whole HTTP URL. The check and the request both read it here, so they cannot differ."""
    try:
        url = httpx.URL(text)
        labels = url.raw_host.decode("ascii").removesuffix(".").split(".")
    except (httpx.InvalidURL, ValueError):
        return None
    is_host = all(0 < len(label) <= _LONGEST_LABEL and "%" not in label for label in labels)
    is_port = url.port is None or 0 < url.port <= _LAST_PORT
    return url if url.scheme in ("http", "https") and is_host and is_port and " " not in text else None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


def addresses_of(url: httpx.URL) -> list[Address]:
    """Connect to one of these, and never to the name again. Raises PrivateAddress, or gaierror for an unknown name."""
    host = url.raw_host.decode("ascii")
    found = _spelled_by(host.removesuffix(".")) or _looked_up(host)
    if not (settings.RUNREEL_ALERT_ALLOW_PRIVATE or all(map(is_public, found))):
        raise PrivateAddress
    return found


def _spelled_by(host: str) -> list[Address]:
    if host.rpartition(".")[2] == "localhost":
        return [ip_address("127.0.0.1"), ip_address("::1")]
    with suppress(ValueError):
        return [ip_address(host)]
    # Such as 127.1, 0x7f000001 and 2130706433.
    with suppress(OSError):
        return [IPv4Address(socket.inet_aton(host))]
    return []


def _looked_up(host: str) -> list[Address]:
    answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(answer[4][0]) for answer in answers))
