"""The first run: one link creates the operator and their company."""

from django.db import transaction

from apps.accounts import links
from apps.accounts.companies import create_company
from apps.accounts.members import add_member
from apps.accounts.models import OneTimeLink
from apps.accounts.users import save_new_user
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Member, User
from apps.tenancy.roles import Role

SET_UP = OneTimeLink.Purpose.SET_UP


def _has_operator() -> bool:
    return User.objects.filter(is_operator=True).exists()


def set_up_link() -> str | None:
    """A new link, which replaces any earlier one. None once the instance has an operator."""
    if _has_operator():
        return None
    with transaction.atomic():
        OneTimeLink.objects.filter(purpose=SET_UP).delete()
        return links.issue(SET_UP)


def check_link(token: str) -> None:
    if _has_operator() or not links.matching(SET_UP, token).exists():
        raise links.dead_link()


def set_up(token: str, user: User, company_name: str, *, time_zone: str, language: str, ip: str) -> Member:
    with transaction.atomic():
        # Whoever comes second waits here, then finds the link gone.
        list(OneTimeLink.objects.select_for_update().filter(purpose=SET_UP).order_by("pk"))
        check_link(token)
        OneTimeLink.objects.filter(purpose=SET_UP).delete()
        user.is_operator = True
        save_new_user(user)
        company = create_company(company_name, time_zone=time_zone, language=language, door=Door.PAGE)
        return add_member(Actor(company.id, door=Door.PAGE, ip=ip), user, Role.ADMIN)
