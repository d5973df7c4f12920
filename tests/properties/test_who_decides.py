from itertools import product

import pytest

from apps.gate.access import decidable_actions, may_decide
from apps.gate.deciding import reject
from apps.tenancy.models import Member
from apps.tenancy.roles import Role
from tests.cast import actor
from tests.gate.support import action_of, refused


@pytest.fixture
def action(ai):
    return action_of(ai.send())


def test_a_click_and_the_list_of_what_to_decide_agree_for_every_member(acme, action):
    for member, role, products in product([acme.developer, acme.user], Role.values, [["mail"], ["lead"]]):
        member.role, member.products = role, products
        is_own = member.id == action.member_id and products == ["mail"]
        expected = role == "admin" or (role != "compliance" and is_own)

        assert (may_decide(member, action), action in decidable_actions(member)) == (expected, expected)


def test_a_member_no_longer_decides_their_own_action_in_a_product_closed_to_them(acme, action):
    Member.objects.filter(pk=acme.developer.id).update(products=["lead"])

    with refused("forbidden"):
        reject(actor(acme.developer), action.id)
