from ipaddress import ip_network

import pytest
import trustme

from tests.oauth.site import HOST, serving
from tests.oauth.support import App


@pytest.fixture
def app(db):
    return App.registered()


@pytest.fixture
def authority(settings, monkeypatch, tmp_path):
    """The server trusts it, and may reach this machine."""
    settings.ALLOWED_NETWORKS = [ip_network(HOST)]
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return authority


@pytest.fixture
def site(authority):
    with serving(authority.issue_cert(HOST)) as site:
        yield site
