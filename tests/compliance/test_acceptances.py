from html import unescape

import pytest
from django.urls import reverse

from apps.grants.accepting import accept_as_sample
from tests.cast import actor, connect, loosen, signed_in
from tests.console.test_policies import queries

WANTED = {"mail": {"send.cap": 300}}


@pytest.mark.parametrize(("role", "status"), [("admin", 200), ("compliance", 200), ("developer", 403), ("user", 403)])
def test_only_admins_and_compliance_read_acceptances(acme, role, status):
    client, url = signed_in(acme.member(role)), reverse("acceptance", args=[loosen(acme.admin, WANTED).id])
    listed = client.get(reverse("acceptances"))
    assert (listed.status_code, client.get(url).status_code, url in listed.text) == (status, status, status == 200)


def test_an_outsider_sees_none(acme, outsider):
    client, url = signed_in(outsider.admin), reverse("acceptance", args=[loosen(acme.admin, WANTED).id])
    assert client.get(url).status_code == 404
    assert "No acceptance yet" in client.get(reverse("acceptances")).text


def test_an_acceptance_shows_its_exact_text_and_its_record(acme):
    acceptance = loosen(acme.admin, WANTED)
    text = unescape(signed_in(acme.compliance).get(reverse("acceptance", args=[acceptance.id])).text)
    record = acceptance.as_record()
    names = ["text", "text_sha256", "id", "account", "typed_name", "ip", "browser", "at", "member", "company"]
    assert [name for name in names if record[name] not in text] == []
    assert "Sample" not in text


def test_a_sample_says_that_nobody_read_it(acme):
    acme.company.is_sample = True
    acme.company.save()
    url = reverse("acceptance", args=[accept_as_sample(actor(acme.admin), WANTED).id])
    assert "Nobody read" in signed_in(acme.admin).get(url).text


def test_queries_do_not_grow_with_acceptances(acme, ai):
    client = signed_in(acme.admin)
    few = queries(client, reverse("acceptances"))
    connect(acme, acme.user)
    assert queries(client, reverse("acceptances")) == few
