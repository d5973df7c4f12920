"""Who is told what. It is asked when a notice is written, and again when it leaves."""

from apps.accounts.members import current_members
from apps.notices.models import Topic
from apps.tenancy.models import Member
from apps.tenancy.roles import Right

_RIGHTS: dict[str, Right] = {
    Topic.WAITING: Right.DECIDE_OWN_ACTIONS,
    Topic.ALERTS: Right.MANAGE,
    Topic.BROKEN: Right.EXPORT_EVIDENCE,
    Topic.SUMMARY: Right.MANAGE,
}


def audience(topic: str) -> list[Member]:
    return [member for member in current_members() if hears(member, topic)]


def hears(member: Member, topic: str) -> bool:
    is_invented = member.company.is_sample and member.user.email.endswith(".example")
    return member.is_active and member.may(_RIGHTS[topic]) and not is_invented
