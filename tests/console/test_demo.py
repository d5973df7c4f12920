import io
import json

import pytest
from django.core.management import CommandError, call_command

from apps.accounts import second_factor
from apps.grants.models import Acceptance
from apps.tenancy.models import Company, User
from apps.tenancy.scoping import within
from tests.ai import Ai
from tests.smtp import HOST

pytestmark = pytest.mark.django_db


def demo(*options):
    out = io.StringIO()
    call_command("demo", *options, stdout=out)
    return out.getvalue()


def test_a_sample_has_four_roles_and_a_key_on_click():
    sample = json.loads(demo("--json"))
    assert list(sample["members"]) == ["admin", "developer", "user", "compliance"]
    assert all(
        User.objects.get(email=each["email"]).check_password(each["password"]) for each in sample["members"].values()
    )
    ai = Ai("", sample["key"])
    assert ai.rest("whoami")["result"]["role"] == "developer"
    assert ai.send()["status"] == "pending_human_confirmation"
    with within(sample["company"]):
        assert [acceptance.is_sample for acceptance in Acceptance.objects.all()] == [True]


@pytest.mark.parametrize("cap", [0, 2, 300])
def test_a_send_cap_lets_it_send_exactly_that_many_alone(cap):
    ai = Ai("", json.loads(demo("--json", "--send-cap", cap))["key"])
    if cap:
        assert ai.send(to=[f"client{n}@example.com" for n in range(cap)])["status"] == "queued"
    assert ai.send()["code"] == "cap_exceeded"


def test_the_code_is_the_latest_sample_admins():
    demo("--json")
    admin = User.objects.get(email=json.loads(demo("--json"))["members"]["admin"]["email"])
    assert second_factor.verify(admin, demo("--code")) == "totp"


def test_a_mail_server_on_a_private_address_is_refused_and_leaves_no_company():
    with pytest.raises(CommandError, match="private"):
        demo("--smtp", f"smtp://{HOST}:2525")
    assert not Company.objects.exists()
