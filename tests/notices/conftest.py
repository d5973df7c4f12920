from ipaddress import ip_network

import pytest

from apps.notices.webhooks.managing import add_webhook
from tests.cast import actor
from tests.gate.support import clock
from tests.notices.support import follow
from tests.oauth.site import HOST, serving

__all__ = ["clock"]


@pytest.fixture
def ai(clock, ai, mailoutbox):
    """Everything about its making has been told, an hour ago."""
    follow(clock)
    clock.shift(3600)
    mailoutbox.clear()
    return ai


@pytest.fixture
def site(settings):
    settings.ALLOWED_NETWORKS = [ip_network(HOST)]
    with serving() as site:
        yield site


@pytest.fixture
def webhook(ai, acme, site):
    return add_webhook(actor(acme.admin), f"{site.url}/in?token=t0ken")
