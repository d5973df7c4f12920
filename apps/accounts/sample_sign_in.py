"""A link that signs in a sample company's Admin, with no password and no second factor."""

from urllib.parse import urlencode

from django.utils.translation import gettext_lazy as _

from apps.accounts import links
from apps.accounts.memberships import memberships_of
from apps.accounts.models import OneTimeLink
from apps.core.refusal import Code, Refusal
from apps.tenancy.models import Member
from apps.tenancy.roles import Role

SAMPLE_SIGN_IN = OneTimeLink.Purpose.SAMPLE_SIGN_IN


def _require_sample_admin(member: Member) -> None:
    """A session opens all of a user's companies, so each of them must be a sample."""
    memberships = memberships_of(member.user)
    is_admin = any(now == member and now.is_active and now.role == Role.ADMIN for now in memberships)
    if not is_admin or any(now.user.is_operator or not now.company.is_sample for now in memberships):
        raise Refusal(Code.FORBIDDEN, _("Only the Admin of a sample company can sign in with a link."))


def sign_in_link(member: Member, next_path: str = "") -> str:
    _require_sample_admin(member)
    link = links.issue(SAMPLE_SIGN_IN, member)
    return f"{link}?{urlencode({'next': next_path})}" if next_path else link


def member_behind(token: str) -> Member:
    link = links.matching(SAMPLE_SIGN_IN, token).select_related("member__user", "member__company").first()
    if link is None or link.member is None:
        raise links.dead_link()
    _require_sample_admin(link.member)
    return link.member


def use_link(token: str) -> Member:
    member = member_behind(token)
    deleted, _by_model = links.matching(SAMPLE_SIGN_IN, token).delete()
    if not deleted:
        raise links.dead_link()
    return member
