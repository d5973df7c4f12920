"""What holds of every route, whoever asks."""

import pytest
from django.conf import settings
from django.test import Client

from apps.gate.operation import OPERATIONS, Read
from tests.ai import Ai, rest_request
from tests.generated.calls import CHANGES, DOORS, example_of
from tests.generated.examples import PUBLIC
from tests.generated.furnishing import ROLES
from tests.generated.pages import every_page
from tests.generated.tables import TRACES, snapshot, tables_of, undone


@pytest.fixture(scope="module")
def before(theirs):
    return snapshot(TRACES)


def changed_since(before):
    """Leaves out the journal of reads."""
    rows = snapshot(TRACES) ^ before
    reads = {("operation", name) for name, operation in OPERATIONS.items() if isinstance(operation, Read)}
    return tables_of((table, row) for table, row in rows if table != "journal_head" and reads.isdisjoint(row))


@every_page
def test_a_route_is_closed_to_visitors_unless_it_is_listed_as_public(ours, before, page):
    visitor = page.using(who=None)
    answers = [visitor.get(ours), visitor.post(ours)]
    closed = [answer.get("Location", "").startswith(f"{settings.LOGIN_URL}?next=") for answer in answers]
    assert closed == [page.route not in PUBLIC] * 2, "PUBLIC is in tests/generated/examples.py."
    assert page.route in PUBLIC or not changed_since(before)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operation_is_closed_without_a_key_even_to_a_signed_in_admin(ours, before, operation):
    arguments = ours.fill(example_of(operation))
    for door in DOORS:
        assert getattr(Ai("", ""), door)(operation, **arguments)["code"] == "unauthenticated"
    browser = Client()
    browser.cookies[settings.SESSION_COOKIE_NAME] = ours.sessions["admin"]
    assert browser.generic(*rest_request(operation, arguments), "application/json").status_code == 401
    assert not changed_since(before)


@every_page
def test_a_get_answers_each_role_and_changes_nothing_even_with_the_form_in_its_query(ours, before, page):
    for who in (*ROLES, None) if page.route in PUBLIC else ROLES:
        assert page.using(who=who).get(ours, page.fields(ours)).status_code < 500, who
    assert not changed_since(before)


@every_page
def test_a_post_answers_each_role(ours, page):
    """A page with no form treats it as a GET, so one role is enough there."""
    for who in ROLES if page.form(ours) is not None else ["user"]:
        with undone():
            assert page.using(who=who).post(ours).status_code < 500, who


@pytest.mark.parametrize("operation", CHANGES)
def test_a_get_never_runs_a_changing_operation(ours, before, operation, monkeypatch):
    route = OPERATIONS[operation].route
    with monkeypatch.context() as patch:
        patch.setattr(type(OPERATIONS[operation]), "route", f"GET {route.split()[1]}")
        request = rest_request(operation, ours.fill(example_of(operation)))
    assert ours.ai.http(*request, headers={"X-HTTP-Method-Override": route.split()[0]}).status_code < 500
    assert not changed_since(before)
