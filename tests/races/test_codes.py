import pytest

from apps.accounts.enrolment import renew_recovery_codes
from apps.console.views.warnings import warning_url
from apps.grants.models import Acceptance, Connection
from tests.cast import PASSWORD
from tests.races.starting_line import race
from tests.second_factor import enrol, fresh_code


def recovery_code(user):
    return renew_recovery_codes(user, fresh_code(user))[0]


def test_one_code_signs_in_once(company):
    user = company.cast.admin.user
    company.backstage(enrol, user)
    people = [company.visitor() for _ in range(5)]
    pages = [person.give_password(user.email, PASSWORD) for person in people]
    code = company.backstage(fresh_code, user)
    replies = race(company.instance, [person.fill(page, code=code) for person, page in zip(people, pages, strict=True)])
    pages = [person.follow(reply) for person, reply in zip(people, replies, strict=True)]
    assert sum(person.is_signed_in for person in people) == 1
    assert sum("already used" in page.text for page in pages) == 4


@pytest.mark.parametrize("draw", [fresh_code, recovery_code])
def test_one_code_accepts_one_warning(company, draw):
    # A warning for each connection: copies of one warning would be refused as stale, whatever the code.
    ais = [company.connect() for _ in range(5)]
    admin = company.visitor(company.cast.admin)
    pages = [admin.get(warning_url({ai.id: {"send.mode": "alone"}})) for ai in ais]
    before = len(company.rows(Acceptance))
    code = company.backstage(draw, company.cast.admin.user)
    replies = race(company.instance, [admin.fill(page, ticked="on", typed_name="Admin", code=code) for page in pages])

    [winner] = [ai.id for ai, reply in zip(ais, replies, strict=True) if reply.is_redirect]
    assert sum("already used" in reply.text for reply in replies) == 4
    assert [each.id for each in company.rows(Connection) if each.settings["send.mode"] == "alone"] == [winner]
    assert len(company.rows(Acceptance)) == before + 1
