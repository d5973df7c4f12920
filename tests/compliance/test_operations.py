import pytest

from apps.gate.stopping import stop
from apps.grants.models import Acceptance
from apps.journal.models import Entry
from tests.cast import actor, connect, let_alone

BOTH = ["evidence_list_acceptances", "evidence_list_journal"]


@pytest.fixture
def auditor(acme, ai):
    let_alone(acme, ai)
    return connect(acme, acme.compliance)


def walk(call, name, **filters):
    result = call(name, limit=1, **filters)["result"]
    more = result["next_cursor"]
    return result["items"] + (walk(call, name, **filters | {"cursor": more}) if more else [])


@pytest.mark.parametrize("door", ["rest", "mcp"])
def test_a_key_pages_through_acceptances_and_the_journal(auditor, door):
    hashes = list(Entry.objects.order_by("-seq").values_list("hash", flat=True))
    assert [each["hash"] for each in walk(getattr(auditor, door), "evidence_list_journal")] == hashes
    records = [each.as_record() | {"status": "in_force"} for each in Acceptance.objects.order_by("-id")]
    assert walk(getattr(auditor, door), "evidence_list_acceptances") == records


def test_filters_narrow_both(acme, ai, auditor):
    ai.send(), ai.mcp("whoami")
    found = walk(auditor.rest, "evidence_list_journal", product="mail", connection_id=ai.id, first_day="2020-01-01")
    assert {(each["product"], each["connection"]) for each in found} == {("mail", ai.id)}
    assert walk(auditor.rest, "evidence_list_acceptances", product="mail", member_id=acme.admin.id)
    assert walk(auditor.rest, "evidence_list_acceptances", member_id=acme.user.id) == []
    assert walk(auditor.rest, "evidence_list_acceptances", status="superseded") == []
    for name in BOTH:
        assert walk(auditor.rest, name, last_day="2020-01-01") == walk(auditor.mcp, name, first_day="2999-01-01") == []
    assert walk(auditor.rest, "evidence_list_journal", last_day="2020-01-01", cursor="999") == []


@pytest.mark.parametrize("name", BOTH)
def test_bad_filters_are_refused(auditor, name):
    days = [{"first_day": "0001-01-01"}, {"last_day": "9999-12-31"}, {"first_day": "2026-02-30"}]
    for bad in [*days, {"first_day": "2026-02-02", "last_day": "2026-02-01"}, {"cursor": "x"}]:
        assert auditor.rest(name, **bad)["code"] == "invalid_arguments"


@pytest.mark.parametrize("name", BOTH)
def test_evidence_is_read_under_a_stop_and_past_the_days_calls(acme, auditor, name):
    acme.company.calls_per_day = 1
    acme.company.save()
    stop(actor(acme.admin), "company")
    assert [auditor.mcp(name)["status"] for _ in range(3)] == ["done"] * 3


@pytest.mark.parametrize("role", ["developer", "user"])
def test_developer_and_user_cannot_read_evidence_even_with_a_key_from_before(acme, auditor, role):
    own = connect(acme, acme.member(role))
    acme.compliance.role = role
    acme.compliance.save()
    for name in BOTH:
        assert own.rest(name)["code"] == own.mcp(name)["code"] == "scope_missing"
        assert auditor.rest(name)["code"] in ("forbidden", "scope_missing")
