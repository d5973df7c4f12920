import pytest

from apps.accounts.members import change_member, remove_member
from apps.journal.acting import acting
from apps.tenancy.actor import Actor
from apps.tenancy.models import Member
from apps.tenancy.roles import Right, Role
from tests.cast import actor
from tests.gate.support import refused


@pytest.mark.parametrize(
    ("right", "roles"),
    [
        (Right.READ_SETTINGS, ["admin", "developer", "compliance"]),
        (Right.EXPORT_EVIDENCE, ["admin", "compliance"]),
        (Right.MANAGE, ["admin"]),
    ],
)
def test_who_reads_every_setting_exports_evidence_and_manages(right, roles):
    assert [role for role in Role.values if Member(role=role).may(right)] == roles


def test_a_company_always_keeps_one_admin(acme):
    with refused("conflict"):
        change_member(actor(acme.admin), acme.admin.id, "developer", [])
    with refused("conflict"):
        remove_member(actor(acme.admin), acme.admin.id)

    assert Member.objects.get(role="admin", removed_at=None) == acme.admin


def test_nobody_acts_in_a_company_without_being_its_member(acme, outsider):
    for stranger in (Actor(acme.company.id), Actor(acme.company.id, outsider.admin.id)):
        with refused("forbidden"), acting(stranger):
            pass


def test_a_company_starts_in_paris_time_with_every_product(acme):
    assert (acme.company.time_zone, acme.company.products) == ("Europe/Paris", ["lead", "media", "mail"])
