"""Adding, changing and removing members."""

from collections.abc import Collection
from dataclasses import replace

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Invitation
from apps.core.refusal import Code, Refusal
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor, rights_changed
from apps.tenancy.models import Member, User
from apps.tenancy.roles import Product, Right, Role
from apps.tenancy.scoping import find


def current_members() -> QuerySet[Member]:
    return Member.objects.filter(removed_at=None).select_related("user", "company")


def checked_access(role: str, products: Collection[str]) -> tuple[str, list[str]]:
    if role not in Role.values or not set(products) <= set(Product.values):
        raise Refusal(Code.INVALID_ARGUMENTS, _("Choose a role and products from the list."))
    return str(role), [product for product in Product.values if product in products]


def refuse_if_member(email: str) -> None:
    if current_members().filter(user__email=email).exists():
        raise Refusal(Code.CONFLICT, _("%(email)s is already a member of this company."), email=email)


def add_member(
    actor: Actor,
    user: User,
    role: str,
    products: Collection[str] = tuple(Product.values),
    *,
    invitation_id: str | None = None,
) -> Member:
    """Checks no right: the caller is the operator, or holds an invitation. The journal names the newcomer."""
    role, products = checked_access(role, products)
    with lock(actor.company_id):
        refuse_if_member(user.email)
        member = Member.objects.create(user=user, role=role, products=products)
        record(
            Event.MEMBER_JOINED,
            replace(actor, member_id=member.id),
            data={"member_id": member.id, "role": role, "products": products, "invitation_id": invitation_id},
            details={"email": user.email, "name": user.name},
        )
    return member


def change_member(actor: Actor, member_id: str, role: str, products: Collection[str]) -> Member:
    with acting(actor, Right.MANAGE):
        member = find(current_members(), member_id)
        before = {"role": member.role, "products": member.products}
        member.role, member.products = checked_access(role, products)
        after = {"role": member.role, "products": member.products}
        if after != before:
            member.save()
            _settle(actor, member, Event.MEMBER_CHANGED, before=before, after=after)
    return member


def remove_member(actor: Actor, member_id: str) -> Member:
    with acting(actor, Right.MANAGE):
        member = find(current_members(), member_id)
        member.removed_at = timezone.now()
        member.save()
        _settle(actor, member, Event.MEMBER_REMOVED, role=member.role)
    return member


def _settle(actor: Actor, member: Member, event: Event, **data: object) -> None:
    if not current_members().filter(role=Role.ADMIN, user__is_active=True).exists():
        raise Refusal(Code.CONFLICT, _("A company always keeps one Admin. Make someone else an Admin first."))
    if member.removed_at or not member.may(Right.MANAGE):
        now = timezone.now()
        sent = Invitation.objects.filter(invited_by=member, closed_at=None, expires_at__gt=now)
        data["invitations_voided"] = sent.update(closed_at=now)
    details = {"email": member.user.email, "name": member.user.name}
    record(event, actor, data={"member_id": member.id, **data}, details=details)
    rights_changed(actor)
