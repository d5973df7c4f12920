import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.console.views.policies import VERSIONS_PER_PAGE
from apps.console.views.warnings import warning_url
from apps.grants.changing import change_settings
from apps.grants.models import Policy
from tests.cast import actor, connect, let_alone, signed_in
from tests.console.test_warnings import filled

MAIL = "/settings/mail/"


def queries(client, url):
    client.get(url)
    with CaptureQueriesContext(connection) as captured:
        assert client.get(url).status_code == 200
    return len(captured)


@pytest.mark.parametrize(
    ("role", "product", "modes"),
    [
        ("admin", "media", ["off", "click", "alone"]),
        ("developer", "mail", ["off", "click"]),
        ("developer", "lead", ["off", "click"]),
        ("developer", "media", []),
        ("compliance", "mail", []),
    ],
)
def test_each_role_is_offered_only_what_it_may_choose(acme, role, product, modes):
    client, url = signed_in(acme.member(role)), reverse("policy", args=[product])
    text = client.get(url).text
    assert [mode for mode in ("off", "click", "alone") if f'name="delete.mode" value="{mode}"' in text] == modes
    assert client.post(url, {"delete.cap": 1}).status_code == (302 if modes else 403)
    assert (Policy.of(product).rule("delete").cap == 1) == bool(modes)


def test_a_user_neither_reads_policies_nor_is_offered_them(acme):
    client = signed_in(acme.user)
    assert client.get(MAIL).status_code == 403
    assert MAIL not in client.get(reverse("connections")).text


def test_an_outsider_reaches_only_their_own_policies(acme, outsider):
    client = signed_in(outsider.admin)
    assert client.post(MAIL, {"send.cap": 1, "company": acme.company.id}).status_code == 404
    assert client.get("/settings/other/").status_code == 404
    assert Policy.of("mail").rule("send").cap == 200


def test_a_developer_lowers_a_cap_and_cannot_raise_it(acme):
    client = signed_in(acme.developer)
    page = client.post(MAIL, filled(client.get(MAIL), **{"send.cap": 5}), follow=True)
    assert "in force from now on" in page.text
    assert "from 200 mails to 5 mails" in page.text
    assert "by acme developer" in page.text
    for looser in ({"send.cap": 6}, {"send.mode": "alone"}):
        assert "Only an Admin can loosen" in client.post(MAIL, looser).text
    assert Policy.of("mail").rule("send")[:2] == ("click", 5)


def test_an_admin_tightens_at_once_and_is_warned_of_the_rest(acme):
    client = signed_in(acme.admin)
    answer = client.post(MAIL, filled(client.get(MAIL), **{"send.mode": "alone", "delete.mode": "off"}))
    assert answer.url == warning_url({"mail": {"send.mode": "alone"}}, MAIL)
    assert [Policy.of("mail").rule(effect).mode for effect in ("send", "delete")] == ["click", "off"]


def test_an_old_tab_undoes_nobodys_change(acme):
    client = signed_in(acme.admin)
    old = client.get(MAIL)
    change_settings(actor(acme.developer), {"mail": {"send.cap": 5}})
    assert client.post(MAIL, filled(old, **{"delete.cap": 0})).url == MAIL
    assert [Policy.of("mail").rule(effect).cap for effect in ("send", "delete")] == [5, 0]


def test_a_bad_value_is_shown_at_its_field(acme):
    client = signed_in(acme.admin)
    for bad in [{"send.cap": cap} for cap in ("", "-1", "1.5", "9" * 5000, "\0")] + [{"send.mode": "x"}]:
        assert list(client.post(MAIL, bad).context["form"].errors) == list(bad)


def test_the_page_adds_up_both_levels_and_links_the_acceptance(acme, ai):
    link = reverse("acceptance", args=[let_alone(acme, ai, cap=3).id])
    ai.send()
    text = signed_in(acme.compliance).get(MAIL).text
    assert all(part in text for part in ("up to 3 mails a day", "1 of 3", link, "What this does not cover"))
    assert link not in signed_in(acme.developer).get(MAIL).text


def test_history_tells_each_change_across_pages(acme):
    for cap in range(199, 198 - VERSIONS_PER_PAGE, -1):
        change_settings(actor(acme.developer), {"mail": {"send.cap": cap}})
    client = signed_in(acme.admin)
    first = client.get(MAIL)
    assert "from 199 mails to 198 mails" in first.text
    assert "from 200 mails to 199 mails" in client.get(MAIL, {"cursor": first.context["history"].next_cursor}).text


def test_queries_do_not_grow_with_connections(acme, ai):
    client = signed_in(acme.admin)
    let_alone(acme, ai)
    few = queries(client, MAIL)
    connect(acme, acme.user)
    let_alone(acme, connect(acme), "delete")
    assert queries(client, MAIL) == few
