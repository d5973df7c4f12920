from datetime import UTC, datetime, timedelta

import pytest

from apps.gate.deciding import approve, cancel
from apps.gate.models import Action
from apps.mailboxes.managing import add_sandbox
from tests.cast import actor, connect, let_alone, loosen, run_jobs
from tests.gate.support import delivered, left, people, refused, send_on_screen, set_company, tighten

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def ai(acme, ai):
    let_alone(acme, ai, cap=5)
    return ai


def test_a_cap_counts_mails_and_can_be_used_to_the_last_one(ai):
    assert ai.send(to=people(4))["status"] == "queued"
    assert ai.send(to=["fifth@example.com"])["status"] == "queued"
    assert ai.send(to=["sixth@example.com"])["code"] == "cap_exceeded"
    run_jobs()

    assert delivered() == [*people(4), "fifth@example.com"]


def test_a_batch_that_does_not_fit_is_refused_whole_and_told_what_to_do(ai):
    ai.send(to=people(3))

    answer = ai.send(to=people(3, "late"))
    run_jobs()

    assert answer["code"] == "cap_exceeded"
    assert answer["details"] == {
        "level": "policy",
        "cap": 5,
        "left": 2,
        "needed": 3,
        "resets_at": "2027-01-13T00:00:00+01:00",
        "retry_after": 12 * 3600,
    }
    assert "ask_approval: true" in answer["message"]
    assert (delivered(), left(ai)) == (people(3), (2, 197))


def test_a_connections_own_cap_binds_it_alone(acme, ai):
    other = connect(acme)
    loosen(acme.admin, {other.id: {"send.mode": "alone"}})
    tighten(acme.developer, ai.id, {"send.cap": 1})

    details = ai.send(to=people(2))["details"]

    assert (details["level"], details["cap"], details["left"]) == ("connection", 1, 1)
    assert other.send(to=people(2))["status"] == "queued"


def test_a_products_cap_counts_across_all_the_companys_connections(acme, ai):
    other = connect(acme, acme.user)
    loosen(acme.admin, {other.id: {"send.mode": "alone"}})
    ai.send(to=people(4))

    assert other.send(to=people(2))["code"] == "cap_exceeded"
    assert left(other) == (1, 200)


def test_another_product_or_company_uses_none_of_a_products_cap(acme, ai, outsider, declare):
    loosen(acme.admin, {"lead": {"send.mode": "alone"}})
    declare("lead", "send").ask(ai, units=4)
    add_sandbox(actor(outsider.admin))
    theirs = connect(outsider)
    let_alone(outsider, theirs)

    assert theirs.send(to=people(6))["status"] == "queued"
    assert (left(ai, "mail:send"), left(ai, "lead:send")) == ((5, 196), (16, 196))


@pytest.mark.parametrize("count", [1, 6])
def test_ask_approval_sends_any_call_to_a_person_and_neither_step_moves_a_cap(acme, ai, count):
    answer = ai.send(to=people(count), ask_approval=True)
    assert (answer["status"], left(ai)) == ("pending_human_confirmation", (5, 200))

    approve(actor(acme.developer), answer["action_id"])
    run_jobs()

    assert (delivered(), left(ai)) == (people(count), (5, 200))


def test_what_a_person_sends_on_screen_moves_no_cap(acme, ai):
    send_on_screen(acme.developer)

    assert left(ai) == (5, 200)


@pytest.mark.parametrize(
    ("zone", "midnight"),
    [
        ("Europe/Paris", datetime(2027, 1, 12, 23, tzinfo=UTC)),
        ("America/Martinique", datetime(2027, 1, 13, 4, tzinfo=UTC)),
    ],
)
def test_the_day_turns_at_the_companys_midnight_with_no_job(clock, acme, ai, zone, midnight):
    set_company(acme, time_zone=zone)
    ai.send(to=people(5))

    clock.move_to(midnight - timedelta(seconds=1))
    assert ai.send()["details"]["retry_after"] == 1
    clock.move_to(midnight)
    assert ai.send(to=people(5, "next"))["status"] == "queued"


@pytest.mark.parametrize(
    ("midnight", "hours"), [(datetime(2027, 3, 27, 23, tzinfo=UTC), 23), (datetime(2027, 10, 30, 22, tzinfo=UTC), 25)]
)
def test_the_wait_is_right_on_the_days_that_clocks_change(clock, ai, midnight, hours):
    clock.move_to(midnight)

    assert ai.send(to=people(6))["details"]["retry_after"] == hours * 3600


def test_a_day_that_comes_back_with_a_new_time_zone_has_its_own_count(clock, acme, ai):
    clock.move_to(datetime(2027, 1, 12, 23, 30, tzinfo=UTC))
    ai.send(to=people(5))
    set_company(acme, time_zone="America/Martinique")

    assert left(ai) == (5, 200)
    assert ai.send()["status"] == "queued"


def test_a_cap_lowered_below_what_was_used_leaves_nothing(acme, ai):
    ai.send(to=people(4))
    tighten(acme.developer, "mail", {"send.cap": 2})

    details = ai.send()["details"]

    assert (details["cap"], details["left"]) == (2, 0)


def test_a_call_of_no_units_fits_under_a_cap_that_is_already_passed(acme, ai, declare):
    write = declare("mail", "write")
    write.ask(ai, units=4)
    tighten(acme.developer, "mail", {"write.cap": 2})

    assert write.ask(ai, units=0)["status"] == "done"


def test_cancelled_work_gives_its_units_back_once(acme, ai):
    ai.send(to=people(2, "kept"))
    answer = ai.send(to=people(3))

    cancel(actor(acme.developer), answer["action_id"])
    with refused("conflict"):
        cancel(actor(acme.developer), answer["action_id"])

    assert left(ai) == (3, 198)


def test_units_go_back_to_the_day_of_the_request(clock, acme, ai):
    yesterdays = ai.send(to=people(3))
    clock.shift(timedelta(days=1))
    ai.send(to=people(4, "today"))

    cancel(actor(acme.developer), yesterdays["action_id"])

    assert left(ai) == (1, 196)
    clock.shift(timedelta(days=-1))
    assert left(ai) == (5, 200)


def test_units_are_charged_to_the_day_of_the_request_not_of_the_sending(clock, ai):
    ai.send(to=people(3))
    clock.shift(timedelta(days=1))
    run_jobs()

    assert (delivered(), left(ai)) == (people(3), (5, 200))


def test_approved_work_that_is_cancelled_gives_back_nothing_as_it_took_nothing(acme, ai):
    ai.send(to=people(3))
    action = approve(actor(acme.developer), ai.send(ask_approval=True)["action_id"])

    cancel(actor(acme.developer), action.id)

    assert Action.objects.get(pk=action.id).state == "cancelled"
    assert left(ai) == (2, 197)
