import pytest

from apps.gate.models import Action, Click, State
from apps.journal.events import Event
from apps.journal.models import Entry
from tests.ai import MAIL
from tests.races.starting_line import race

TOO_LATE = "Nothing was changed"


def click_at_once(company, decisions):
    """The Admin and the Developer take turns. Returns the one decision that was not told that it came too late."""
    card = company.send(company.connect())["approval_url"]
    members = [company.cast.admin, company.cast.developer] * (len(decisions) // 2)
    people = [company.visitor(member) for member in members]
    clicks = [person.fill(card, decision=decision) for person, decision in zip(people, decisions, strict=True)]
    pages = [person.follow(reply) for person, reply in zip(people, race(company.instance, clicks), strict=True)]

    [winner] = [number for number, page in enumerate(pages) if TOO_LATE not in page.text]
    assert [(click.decision, click.member_id) for click in company.rows(Click)] == [
        (decisions[winner], members[winner].id)
    ]
    journaled = sorted(entry.outcome for entry in company.rows(Entry, event=Event.CLICK))
    assert journaled == sorted([decisions[winner], *["conflict"] * (len(decisions) - 1)])
    return decisions[winner]


def test_20_parallel_approvals_give_one_mail(company):
    click_at_once(company, ["approve"] * 20)
    assert company.delivered() == MAIL["to"]


@pytest.mark.parametrize("order", [["approve", "reject"], ["reject", "approve"]], ids=" then ".join)
def test_approve_against_reject_has_one_true_winner(company, order):
    winner = click_at_once(company, order * 4)
    delivered, [action] = company.delivered(), company.rows(Action)
    assert (action.state, delivered) == {"approve": (State.DONE, MAIL["to"]), "reject": (State.REJECTED, [])}[winner]
