"""The only way to a server that a company names: resolve, check, then connect to the address that was checked."""

import socket
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from django.conf import settings

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_NAT64 = ip_network("64:ff9b::/96")
_IPV6_UNICAST = ip_network("2000::/3")
# What `is_global` lets through, in some or all versions of Python.
_NOT_PUBLIC = [
    ip_network("168.63.129.16/32"),  # Azure's host services
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, Teredo among them
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),  # documentation
]


class ForbiddenAddress(Exception):
    """Not an OSError, so that no library takes it for a passing fault. It does not tell the address found."""


class OutsideAllowedNetworks(ForbiddenAddress):
    """The server is public, and the caller asked for one on the operator's own networks."""


def is_public(address: Address) -> bool:
    address = _unmapped(address)
    if address in _NAT64:
        address = IPv4Address(address.packed[-4:])
    if address.version == 6 and address not in _IPV6_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not is_inside(address, _NOT_PUBLIC)


def is_inside(address: Address, networks: Iterable[Network]) -> bool:
    return any(_unmapped(address) in network for network in networks)


def _unmapped(address: Address) -> Address:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def resolve(host: str, *, seconds: float = 10, allowed_networks_only: bool = False) -> list[Address]:
    """Judges what the resolver answers, never the spelling of `host`. One bad address refuses them all.

    Raises ForbiddenAddress, or OSError when the name cannot be resolved.
    """
    addresses = _look_up(host, seconds)
    others = [address for address in addresses if not is_inside(address, settings.ALLOWED_NETWORKS)]
    if not all(map(is_public, others)):
        raise ForbiddenAddress(host)
    if others and allowed_networks_only:
        raise OutsideAllowedNetworks(host)
    return addresses


def _look_up(host: str, seconds: float) -> list[Address]:
    if not host or "\0" in host:
        raise socket.gaierror(socket.EAI_NONAME, "Not a host name")
    # The system's resolver takes no time limit, so it is left behind in a thread when it is slow.
    pool = ThreadPoolExecutor(1)
    try:
        answers = pool.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM).result(seconds)
    except UnicodeError:
        raise socket.gaierror(socket.EAI_NONAME, "Not a host name") from None
    finally:
        pool.shutdown(wait=False)
    return list(dict.fromkeys(_unmapped(ip_address(answer[4][0])) for answer in answers))


@contextmanager
def connect(host: str, port: int, *, seconds: float, allowed_networks_only: bool = False) -> Iterator[socket.socket]:
    """A socket that is cut `seconds` from now, even once wrapped in TLS. Raises like `resolve`."""
    deadline = time.monotonic() + seconds
    addresses = resolve(host, seconds=seconds, allowed_networks_only=allowed_networks_only)
    # A socket's own time-out starts again at each byte received. TLS takes the socket over, hence the duplicate.
    with _first_to_answer(addresses, port, deadline) as connection, connection.dup() as duplicate:
        connection.settimeout(seconds)
        timer = threading.Timer(deadline - time.monotonic(), _cut, [duplicate])
        timer.daemon = True
        timer.start()
        try:
            yield connection
        finally:
            timer.cancel()
            timer.join()


def _first_to_answer(addresses: list[Address], port: int, deadline: float) -> socket.socket:
    error: OSError = TimeoutError("timed out")
    for tried, address in enumerate(addresses):
        share = (deadline - time.monotonic()) / (len(addresses) - tried)
        if share <= 0:
            break
        try:
            return socket.create_connection((str(address), port), share)
        except OSError as failure:
            error = failure
    raise error


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
