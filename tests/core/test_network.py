import socket
import threading
from ipaddress import ip_address, ip_network

import pytest

from apps.core import network

LOOPBACK = [ip_network("127.0.0.1/32")]


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def port(listener):
    return listener.getsockname()[1]


def was_reached(listener):
    listener.setblocking(False)
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def answering(monkeypatch, *addresses):
    """Stands in for the DNS, which then knows only mail.test. Returns the list of its look-ups."""
    real, asked = socket.getaddrinfo, []

    def look_up(host, *args, **kwargs):
        if host != "mail.test":
            return real(host, *args, flags=socket.AI_NUMERICHOST, **kwargs)
        asked.append(host)
        return [(0, socket.SOCK_STREAM, 0, "", (address, 0)) for address in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return asked


@pytest.mark.parametrize("address", ["8.8.8.8", "100.128.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"])
def test_an_internet_address_is_public(address):
    assert network.is_public(ip_address(address))


@pytest.mark.parametrize(
    "address",
    [
        *["0.0.0.0", "0.1.2.3", "10.0.0.1", "127.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.169.254"],
        *["100.64.0.1", "168.63.129.16", "192.0.0.192", "192.88.99.1", "198.18.0.1", "203.0.113.1"],
        *["224.0.0.1", "240.0.0.1", "255.255.255.255"],
        *["::", "::1", "fe80::1", "fec0::1", "fd00::1", "ff0e::1", "2001:db8::1", "3fff::1"],
        *["::ffff:127.0.0.1", "::ffff:100.64.0.1", "::10.0.0.1", "::ffff:0:10.0.0.1"],
        *["64:ff9b::10.0.0.1", "64:ff9b::224.0.0.1", "64:ff9b:1::1", "2002:a00:1::", "2001::1"],
    ],
)
def test_no_other_address_is_public(address):
    assert not network.is_public(ip_address(address))


@pytest.mark.parametrize(
    ("address", "inside"),
    [("10.1.2.3", True), ("::ffff:10.1.2.3", True), ("10.2.0.1", False), ("64:ff9b::10.1.2.3", False)],
)
def test_an_allowed_network_covers_only_itself(address, inside):
    assert network.is_inside(ip_address(address), [ip_network("10.1.0.0/16")]) is inside


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f000001", "0177.0.0.1"])
def test_no_spelling_reaches_a_private_server(listener, settings, host):
    settings.ALLOWED_NETWORKS = []
    with pytest.raises(network.ForbiddenAddress), network.connect(host, port(listener), seconds=5):
        pass
    assert not was_reached(listener)


def test_one_forbidden_answer_refuses_the_name(settings, monkeypatch):
    settings.ALLOWED_NETWORKS = LOOPBACK
    answering(monkeypatch, "127.0.0.1", "127.0.0.2")
    with pytest.raises(network.ForbiddenAddress):
        network.resolve("mail.test")


def test_the_connection_goes_to_the_checked_address_with_no_second_look_up(listener, settings, monkeypatch):
    settings.ALLOWED_NETWORKS = LOOPBACK
    asked = answering(monkeypatch, "127.0.0.1")
    with network.connect("mail.test", port(listener), seconds=5) as connection:
        assert connection.getpeername() == listener.getsockname()
    assert asked == ["mail.test"]


@pytest.mark.parametrize("host", ["", "127.0.0.1\0.test", "a" * 64 + ".test"])
def test_a_malformed_name_is_not_found(host):
    with pytest.raises(socket.gaierror):
        network.resolve(host)


def test_a_silent_resolver_is_not_waited_for(monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: over.wait(30))
    with pytest.raises(TimeoutError):
        network.resolve("mail.test", seconds=0.05)
    over.set()


def test_a_connection_is_cut_at_its_deadline(listener, settings):
    settings.ALLOWED_NETWORKS = LOOPBACK
    with network.connect("127.0.0.1", port(listener), seconds=0.5) as connection:
        connection.settimeout(30)
        assert connection.recv(1) == b""
