"""Accepting and resuming take time: what was true when they began is checked again when they end."""

import pytest

from apps.accounts import second_factor
from apps.gate.stopping import stop
from apps.grants.accepting import Consent, accept
from apps.grants.models import Acceptance, Stop
from apps.grants.warnings import warning_for
from apps.tenancy.models import Member
from tests.cast import actor, connect, loosen
from tests.gate.support import refused, resume_as, tighten
from tests.second_factor import fresh_code


@pytest.fixture
def meanwhile(monkeypatch):
    def meanwhile(change):
        verify = second_factor.verify

        def verify_slowly(user, code):
            change()
            return verify(user, code)

        monkeypatch.setattr(second_factor, "verify", verify_slowly)

    return meanwhile


def demote(member):
    Member.objects.filter(pk=member.id).update(role="developer")


def test_an_admin_demoted_while_their_code_is_checked_resumes_nothing(acme, meanwhile):
    stop(actor(acme.compliance), Stop.COMPANY)
    meanwhile(lambda: demote(acme.admin))

    with refused("forbidden"):
        resume_as(acme.admin, Stop.COMPANY)

    assert Stop.objects.exists()


def test_a_setting_that_moves_while_the_code_is_checked_is_not_accepted(acme, meanwhile):
    meanwhile(lambda: tighten(acme.developer, "mail", {"send.cap": 1}))

    with refused("stale"):
        loosen(acme.admin, {"mail": {"send.cap": 500}})

    assert not Acceptance.objects.exists()


def test_a_warning_read_for_one_connection_does_not_open_its_namesake(acme):
    read, other = ({connect(acme).id: {"send.mode": "alone"}} for _ in range(2))
    warning = warning_for(acme.admin, read)
    assert warning.text == warning_for(acme.admin, other).text

    with refused("stale"):
        accept(actor(acme.admin), other, Consent(warning.seal, True, "Admin", fresh_code(acme.admin.user)))
