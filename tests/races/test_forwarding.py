import pytest

from apps.console.views.warnings import warning_url
from apps.gate.models import Click
from apps.grants.models import Acceptance
from apps.journal.events import Event
from apps.journal.models import Entry
from tests.ai import MAIL, rest_request
from tests.cast import signed_in
from tests.races.company import DOORS
from tests.second_factor import fresh_code

CLAIMED = "198.51.100.9"
FORWARDED = {"X-Forwarded-For": f"{CLAIMED}, {CLAIMED}", "Forwarded": f"for={CLAIMED}", "X-Real-IP": CLAIMED}


def test_a_forwarded_header_cannot_change_the_recorded_ip(company):
    ai = company.connect()
    set_up = max(entry.seq for entry in company.rows(Entry))
    admin = company.visitor(company.cast.admin, FORWARDED)
    for door in DOORS:
        pending = company.call(ai, "mail_send_message", MAIL | {"subject": door}, door, FORWARDED)
        admin.submit(pending["approval_url"], decision="reject")
    code = company.backstage(fresh_code, company.cast.admin.user)
    admin.submit(warning_url({ai.id: {"send.mode": "alone"}}), ticked="on", typed_name="Forwarded", code=code)

    entries = company.rows(Entry, seq__gt=set_up)
    assert {entry.event for entry in entries} == {Event.CALL, Event.CLICK, Event.WARNING_ACCEPTED}
    assert {entry.facts["ip"] for entry in entries} == {"127.0.0.1"}
    assert [click.ip for click in company.rows(Click)] == ["127.0.0.1"] * 2
    assert [acceptance.ip for acceptance in company.rows(Acceptance, typed_name="Forwarded")] == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("hops", "recorded"),
    [
        ("192.0.2.4", "192.0.2.4"),
        (f"{CLAIMED}, 192.0.2.4", "192.0.2.4"),
        (f"{CLAIMED},{CLAIMED}, 2001:db8::4", "2001:db8::4"),
        (f"{CLAIMED}, unknown", "127.0.0.1"),
        ("", "127.0.0.1"),
    ],
)
def test_behind_one_proxy_only_the_rightmost_hop_counts(acme, ai, settings, hops, recorded):
    settings.TRUSTED_PROXIES = 1
    headers = FORWARDED | {"X-Forwarded-For": hops}
    admin, url = signed_in(acme.admin), warning_url({ai.id: {"send.mode": "alone"}})
    pending = ai.http(*rest_request("mail_send_message", MAIL), headers).json()
    admin.post(pending["approval_url"], {"decision": "reject"}, headers=headers)
    consent = {"seal": admin.get(url).context["warning"].seal, "ticked": "on", "typed_name": "Forwarded"}
    admin.post(url, consent | {"code": fresh_code(acme.admin.user)}, headers=headers)

    assert Entry.objects.get(event=Event.CALL).facts["ip"] == recorded
    assert Click.objects.get().ip == recorded
    assert Acceptance.objects.get(typed_name="Forwarded").ip == recorded
