"""How every change of rights begins."""

from collections.abc import Iterator
from contextlib import contextmanager

from apps.journal.writing import lock
from apps.tenancy.actor import Actor, forbidden, require
from apps.tenancy.models import Member
from apps.tenancy.roles import Right


@contextmanager
def acting(actor: Actor, right: Right | None = None, *, tightening: bool = False) -> Iterator[Member]:
    """Takes the company's lock, then reads the member as they are now. A connection gets in only for `tightening`."""
    if actor.connection_id and not tightening:
        raise forbidden()
    with lock(actor.company_id):
        member = active_member(actor)
        if right:
            require(member, right)
        yield member


def active_member(actor: Actor) -> Member:
    member = Member.objects.select_related("user", "company").filter(pk=actor.member_id).first()
    if member is None or not member.is_active:
        raise forbidden()
    return member
