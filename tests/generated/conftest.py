"""Two furnished companies, made once and rolled back after the last of these tests. The clock stands still."""

import pytest
import time_machine
from django.utils import timezone

from tests.generated.furnishing import furnish, instance_links
from tests.generated.tables import undone
from tests.mailboxes.conftest import made_up_dns

__all__ = ["made_up_dns"]


@pytest.fixture(scope="package")
def ours(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), time_machine.travel(timezone.now(), tick=False), undone():
        company = furnish("acme")
        company.values |= instance_links()
        yield company


@pytest.fixture(scope="package")
def theirs(ours):
    """Its journal is the longer, so that the number of its last entry means nothing in ours."""
    return furnish("zzrival", calls=10)


@pytest.fixture(autouse=True)
def _rolled_back_and_offline(theirs, db, made_up_dns):
    pass
