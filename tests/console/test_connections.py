import json
import shlex
from urllib.parse import urlsplit

import pytest
from django.urls import reverse

from apps.console.snippets import curl_send
from apps.gate.stopping import stop
from apps.grants.changing import change_settings
from apps.grants.connections import create_with_key
from apps.grants.models import Acceptance, Connection, GrantRequest, Policy
from tests.ai import Ai
from tests.cast import actor, connect, let_alone, signed_in
from tests.console.test_policies import queries
from tests.console.test_warnings import consent, filled
from tests.second_factor import enrol

LIST, NEW = "/connections/", "/connections/new/"


def url(ai, name="connection"):
    return reverse(name, args=[ai.id])


def create(client, **changes):
    return client.post(NEW, filled(client.get(NEW), **{"name": "Helper"} | changes))


def scopes(page):
    return Ai("", page.context["key"]).rest("whoami")["result"]["scopes"]


def test_a_new_connection_only_reads_and_its_key_is_kept_nowhere(acme):
    client = signed_in(acme.user)
    sent = filled(client.get(NEW), name="Helper")
    page = client.post(NEW, sent)
    key = page.context["key"]
    assert scopes(page) == ["lead:read", "media:read", "mail:read"]
    assert "no-store" in page["Cache-Control"]
    again = client.post(NEW, sent, follow=True)
    assert "already created" in again.text
    assert key not in again.text + str(dict(client.session)) + str(client.cookies)
    assert Connection.objects.count() == 1
    assert scopes(page)


def test_a_member_is_offered_and_given_only_their_products(acme):
    acme.user.products = ["mail"]
    acme.user.save()
    client = signed_in(acme.user)
    text = client.get(NEW).text
    assert ('name="mail:send"' in text, 'name="lead:read"' in text) == (True, False)
    assert "do not allow the scope" in create(client, **{"lead:read": "on"}).text
    assert not Connection.objects.exists()


def test_compliance_gets_only_an_evidence_key(acme):
    client = signed_in(acme.compliance)
    assert 'type="checkbox"' not in client.get(NEW).text
    assert scopes(create(client)) == ["evidence:read"]


def test_bad_input_creates_nothing(acme):
    client = signed_in(acme.admin)
    days = [{"last_day": day} for day in ("0001-01-01", "2020-01-01", "9999-12-31", "soon")]
    for bad in [*days, {"name": "a\0"}, {"name": "a" * 81}, {"connection_id": "con_1"}, {"send.mode": "off"}]:
        assert "There is a problem" in create(client, **bad).text, bad
    assert not Connection.objects.exists()


def test_a_sensitive_scope_waits_for_an_admins_review(acme):
    page = create(signed_in(acme.developer), **{"mail:send": "on"})
    assert "You asked an Admin" in page.text
    assert "mail:send" not in scopes(page)
    enrol(acme.admin.user)
    admin = signed_in(acme.admin)
    review = admin.get(LIST).context["requests"][0]["review_url"]
    assert not admin.post(review, consent(admin, review, acme.admin), follow=True).context["requests"]
    assert "mail:send" in scopes(page)


def test_only_an_admin_declines_a_request(acme, outsider):
    created, _changed, _key = create_with_key(actor(acme.user), "Helper", {"mail:send": True})
    decline = url(GrantRequest.objects.get(), "request-decline")
    others = (acme.developer, acme.user, acme.compliance, outsider.admin, acme.admin)
    assert [signed_in(member).post(decline).status_code for member in others] == [403, 403, 403, 404, 302]
    assert "An Admin declined" in signed_in(acme.user).get(url(created)).text


@pytest.mark.parametrize(("offer", "mode"), [("on", "alone"), (False, "click")])
def test_an_admin_may_open_both_levels_with_one_warning(acme, offer, mode):
    enrol(acme.admin.user)
    admin = signed_in(acme.admin)
    review = create(admin, open_policies=offer, **{"mail:send": "on", "send.mode": "alone"}).context["review_url"]
    detail = admin.post(review, consent(admin, review, acme.admin), follow=True)
    assert ("Left today: 200 mails" in detail.text) == bool(offer)
    assert [Policy.of(product).rule("send").mode for product in ("mail", "lead")] == [mode, "click"]
    assert Acceptance.objects.count() == 1


@pytest.mark.parametrize(
    ("role", "reads", "edits"),
    [
        ("admin", 200, True),
        ("developer", 200, True),
        ("compliance", 200, False),
        ("user", 404, False),
        ("", 404, False),
    ],
)
def test_who_reads_tightens_and_revokes_anothers_connection(acme, outsider, role, reads, edits):
    ai = connect(acme, acme.developer if role == "admin" else acme.admin)
    client = signed_in(acme.member(role) if role else outsider.admin)
    page = client.get(url(ai))
    assert (page.status_code, "Save the settings" in page.text) == (reads, edits)
    assert (url(ai) in client.get(LIST).text) == (reads == 200)
    refused = 403 if reads == 200 else 404
    rotate, revoke = url(ai, "connection-rotate"), url(ai, "connection-revoke")
    assert (client.get(rotate).status_code, client.post(rotate).status_code) == (refused, refused)
    assert client.post(url(ai), {"send.cap": 1}).status_code == (302 if edits else refused)
    assert client.get(revoke).status_code == (200 if edits else refused)
    assert ai.rest("whoami")["status"] == "done"
    client.post(revoke)
    assert ai.rest("whoami")["status"] == ("refused" if edits else "done")


def test_an_edit_tightens_now_asks_for_the_rest_and_undoes_nothing(acme, ai):
    client = signed_in(acme.developer)
    old = client.get(url(ai))
    change_settings(actor(acme.admin), {ai.id: {"lead:send": False}})
    page = client.post(url(ai), filled(old, plain_script="on", **{"mail:delete": False}), follow=True)
    assert {"lead:send", "mail:delete"}.isdisjoint(Connection.objects.get().scopes)
    assert GrantRequest.objects.get(state="open").settings == {"plain_script": True}
    assert "Loses the scope “Mail › Delete records”" in page.text


def test_the_page_says_what_is_left_today_and_when_it_is_stopped(acme, ai):
    client = signed_in(acme.developer)
    let_alone(acme, ai, cap=3)
    ai.send()
    assert "Left today: 2 mails" in client.get(url(ai)).text
    stop(actor(acme.admin), ai.id)
    assert "Left today" not in client.get(url(ai)).text
    assert ">Stopped<" in client.get(LIST).text


def test_a_reload_does_not_replace_the_key_again(acme, ai):
    client, rotate = signed_in(acme.developer), url(ai, "connection-rotate")
    sent = {"key_id": client.get(rotate).context["connection"].key_id}
    page = client.post(rotate, sent)
    assert "already replaced" in client.post(rotate, sent, follow=True).text
    assert scopes(page)
    assert ai.rest("whoami")["code"] == "unauthenticated"


def test_the_curl_snippet_asks_to_send_a_mail(ai):
    _curl, address, _h, authorization, *_type, body = shlex.split(curl_send(ai.key))
    assert authorization == f"Authorization: Bearer {ai.key}"
    assert json.loads(ai.http("POST", urlsplit(address).path, body).content)["status"] == "pending_human_confirmation"


def test_queries_do_not_grow_with_connections_or_requests(acme):
    client, counts = signed_in(acme.admin), []
    for member in (acme.user, acme.developer):
        create_with_key(actor(member), "Helper", {"mail:send": True})
        counts.append(queries(client, LIST))
    assert counts[0] == counts[1]
