import pytest

from apps.mailboxes.managing import add_sandbox
from apps.tenancy.scoping import within
from tests.cast import actor, connect, make_cast

pytest_plugins = ["tests.browser", "tests.instance", "tests.node", "tests.skips", "tests.smtp", "tests.tampering"]


@pytest.fixture
def acme(db):
    """The company under test. It is in scope, so that tests can read its rows."""
    cast = make_cast("acme")
    with within(cast.company.id):
        yield cast


@pytest.fixture
def outsider(db):
    return make_cast("outsider")


@pytest.fixture
def ai(acme):
    """The Developer's AI, with every scope on `click`, in a company that sends to its sandbox."""
    add_sandbox(actor(acme.admin))
    return connect(acme)
