"""Invitations: the only way into a company that already exists."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from apps.accounts import links, mails
from apps.accounts.companies import create_company
from apps.accounts.members import add_member, checked_access, refuse_if_member
from apps.accounts.models import Invitation
from apps.accounts.system_mail import Delivery
from apps.accounts.users import save_new_user
from apps.core.addresses import clean_address
from apps.core.refusal import Code, Refusal
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Member, User
from apps.tenancy.roles import Product, Right, Role
from apps.tenancy.scoping import across_companies, find

LIFE = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(
        Q(invited_by=None)
        | Q(invited_by__role=Role.ADMIN, invited_by__removed_at=None, invited_by__user__is_active=True),
        closed_at=None,
        expires_at__gt=timezone.now(),
        company__suspended_at=None,
    ).select_related("company", "invited_by__user")


def invite(actor: Actor, email: str, role: str, products: Collection[str]) -> tuple[Invitation, str]:
    """Returns the invitation and its link, for `mail_invitation`. It replaces any earlier one to that address."""
    with acting(actor, Right.MANAGE):
        return _invite(actor, email, role, products)


def invite_to_new_company(name: str, admin_email: str, *, time_zone: str, language: str) -> tuple[Invitation, str]:
    """The operator's way: a new company, with an invitation for its first Admin."""
    with transaction.atomic():
        company = create_company(name, time_zone=time_zone, language=language)
        with lock(company.id):
            return _invite(Actor(company.id, door=Door.COMMAND), admin_email, Role.ADMIN, Product.values)


def _invite(actor: Actor, email: str, role: str, products: Collection[str]) -> tuple[Invitation, str]:
    email = _checked_email(email)
    role, products = checked_access(role, products)
    refuse_if_member(email)
    for earlier in open_invitations().filter(email=email):
        _withdraw(actor, earlier)
    link, hashed = links.new_link("invitation")
    invitation = Invitation.objects.create(
        email=email,
        role=role,
        products=products,
        token_hash=hashed,
        invited_by_id=actor.member_id,
        expires_at=timezone.now() + LIFE,
    )
    data = {"invitation_id": invitation.id, "role": role, "products": products}
    record(Event.MEMBER_INVITED, actor, data=data, details={"email": email})
    return invitation, link


def _checked_email(email: str) -> str:
    try:
        return clean_address(email).lower()
    except ValueError as error:
        raise Refusal(Code.INVALID_ARGUMENTS, "%(reason)s", reason=str(error)) from None


def mail_invitation(invitation: Invitation, link: str) -> Delivery:
    """In the recipient's language if they chose one, else the inviter's, else the company's."""
    chosen = User.objects.filter(email=invitation.email).values_list("language", flat=True).first()
    language = chosen or (get_language() if invitation.invited_by_id else invitation.company.language)
    values = {"company": invitation.company.name, "role": Role(invitation.role).label, "days": LIFE.days}
    return mails.INVITATION.send(invitation.email, language, link, values)


def withdraw(actor: Actor, invitation_id: str) -> None:
    with acting(actor, Right.MANAGE):
        _withdraw(actor, find(open_invitations(), invitation_id))


def _withdraw(actor: Actor, invitation: Invitation) -> None:
    _close(invitation)
    data = {"invitation_id": invitation.id}
    record(Event.INVITATION_WITHDRAWN, actor, data=data, details={"email": invitation.email})


def _close(invitation: Invitation) -> None:
    invitation.closed_at = timezone.now()
    invitation.save(update_fields=["closed_at"])


def invitation_behind(token: str) -> Invitation:
    with across_companies():
        invitation = open_invitations().filter(token_hash=links.token_hash(token)).first()
    if invitation is None:
        raise Refusal(
            Code.NOT_FOUND, _("This invitation was already used, was withdrawn or has expired. Ask for a new one.")
        )
    return invitation


def accept(token: str, user: User, *, ip: str) -> Member:
    """`user` is the one who is signed in, or an unsaved one for an address that has no account."""
    with lock(invitation_behind(token).company_id):
        invitation = invitation_behind(token)
        if user.email != invitation.email:
            raise Refusal(Code.FORBIDDEN, _("This invitation is for another e-mail address."))
        if user.pk is None:
            save_new_user(user)
        _close(invitation)
        actor = Actor(invitation.company_id, door=Door.PAGE, ip=ip)
        return add_member(actor, user, invitation.role, invitation.products, invitation_id=invitation.id)
