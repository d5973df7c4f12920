from datetime import datetime

import pytest
from django_scopes import ScopeError

from apps.tenancy.compiled import Compiled
from apps.tenancy.models import Company, Member
from apps.tenancy.scoping import across_companies, within


def members(role: str):
    return Member.objects.filter(role=role).values("id", "products", "created_at", "user__is_active")


def test_a_compiled_query_gives_what_the_orm_does_for_the_company_in_scope(acme, outsider):
    compiled = Compiled(members)
    assert compiled("admin") == list(members("admin"))
    with within(outsider.company.id):
        assert [row["id"] for row in compiled("user")] == [outsider.user.id]
    with across_companies(), pytest.raises(ScopeError):
        compiled("admin")


def test_a_compiled_query_loads_whole_rows_and_compares_times(acme):
    @Compiled
    def joined_after(moment: datetime):
        return Member.objects.filter(created_at__gt=moment).order_by("id")

    later = joined_after(acme.developer.created_at)
    assert later == [acme.user, acme.compliance]
    assert (later[0].products, later[0].created_at) == (acme.user.products, acme.user.created_at)


def of_no_company(name: str):
    return Company.objects.filter(name=name)


def with_a_changed_argument(role: str):
    return members(role.upper())


@pytest.mark.parametrize("build", [of_no_company, with_a_changed_argument])
def test_a_query_that_would_ignore_its_company_or_an_argument_is_refused(acme, build):
    with pytest.raises(TypeError):
        Compiled(build)("x")
