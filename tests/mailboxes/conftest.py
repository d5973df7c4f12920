import socket
from ipaddress import ip_address, ip_network

import pytest

HOSTS = {"public.test": "8.8.8.8", "other.test": "8.8.4.4", "office.test": "10.1.0.1", "private.test": "10.2.0.1"}


@pytest.fixture
def made_up_dns(monkeypatch, settings):
    """For saving settings only: no connection can be opened. Of the private hosts, office.test alone is allowed."""

    def look_up(host, seconds):
        if host not in HOSTS:
            raise socket.gaierror
        return [ip_address(HOSTS[host])]

    settings.ALLOWED_NETWORKS = [ip_network("10.1.0.0/16")]
    monkeypatch.setattr("apps.core.network._look_up", look_up)
    monkeypatch.setattr("apps.core.network.connect", lambda *args, **kwargs: pytest.fail("Saving must not connect."))
