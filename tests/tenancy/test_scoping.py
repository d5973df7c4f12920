import pytest
from django.apps import apps
from django_scopes import ScopeError, scope

from apps.grants.models import Policy
from apps.tenancy.models import Company, CompanyOwned, Member
from apps.tenancy.scoping import across_companies, find, within
from tests.gate.support import refused

OF_A_COMPANY = [model for model in apps.get_models() if any(f.related_model is Company for f in model._meta.fields)]
OWNED = [model for model in OF_A_COMPANY if not hasattr(model, "instance_type")]


@pytest.mark.parametrize("model", OWNED, ids=lambda model: model.__name__)
def test_a_companys_rows_cannot_be_queried_without_a_company(model):
    assert issubclass(model, CompanyOwned)
    with pytest.raises(ScopeError):
        model.objects.all()


@pytest.mark.parametrize("company_id", [None, "", ["co_a", "co_b"]])
def test_a_scope_is_exactly_one_company(company_id):
    with pytest.raises(ScopeError):
        within(company_id)


def test_an_empty_scope_opened_directly_shows_nothing():
    with scope(company=None), pytest.raises(ScopeError):
        Member.objects.all()


def test_reads_and_bulk_changes_reach_only_the_company_in_scope(acme, outsider):
    theirs = Member.objects.filter(pk=outsider.user.id)

    assert {member.company_id for member in Member.objects.all()} == {acme.company.id}
    assert (theirs.update(role="admin"), theirs.delete()[0]) == (0, 0)


def test_a_new_row_takes_the_company_in_scope(acme):
    Policy.first_offered("mail").save()
    Policy.objects.bulk_create([Policy.first_offered("lead")])

    assert [policy.company_id for policy in Policy.objects.all()] == [acme.company.id] * 2


def test_another_companys_row_cannot_be_created_saved_or_deleted(acme, outsider):
    fields = {"company": outsider.company, "product": "mail", "settings": {}}

    for write in (
        lambda: Policy.objects.create(**fields),
        lambda: Policy.objects.bulk_create([Policy(**fields)]),
        outsider.user.save,
        outsider.user.delete,
    ):
        with pytest.raises(ScopeError):
            write()


def test_raw_queries_are_refused(acme):
    with pytest.raises(ScopeError):
        Member.objects.raw("SELECT * FROM tenancy_member")


def test_reading_across_companies_saves_nothing(acme, outsider):
    with across_companies():
        assert Member.objects.count() == 8
        with pytest.raises(ScopeError):
            acme.user.save()


def test_scopes_nest_and_each_is_restored(acme, outsider):
    with across_companies(), within(outsider.company.id):
        assert Member.objects.get(role="admin") == outsider.admin

    assert Member.objects.get(role="admin") == acme.admin


def test_history_is_scoped_like_its_rows(acme, outsider):
    assert {row.company_id for row in Member.history.all()} == {acme.company.id}
    with scope(company=None), pytest.raises(ScopeError):
        Member.history.all()


def test_a_missing_id_a_hidden_one_and_another_companys_look_the_same(acme, outsider):
    visible, messages = Member.objects.exclude(role="admin"), set()

    for row_id in ("mem_missing", "a\0b", acme.admin.id, outsider.user.id):
        with refused("not_found") as raised:
            find(visible, row_id)
        messages.add(raised.value.message)

    assert len(messages) == 1
    assert find(visible, acme.user.id) == acme.user
