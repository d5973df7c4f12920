"""Who is asking, and through which door."""

from dataclasses import dataclass
from enum import StrEnum

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.core.hooks import Hook
from apps.core.refusal import Code, Refusal
from apps.tenancy.models import Member, User
from apps.tenancy.roles import Right


class Door(StrEnum):
    PAGE = "page"
    REST = "rest"
    MCP = "mcp"
    COMMAND = "command"
    SERVER = "server"


@dataclass(frozen=True, slots=True)
class Actor:
    """Holds ids only: rights are read again at the moment of each change. No member means the server or operator."""

    company_id: str
    member_id: str | None = None
    connection_id: str | None = None
    door: Door = Door.SERVER
    ip: str = ""
    browser: str = ""


class MemberRequest(HttpRequest):
    """What a page behind the sign-in receives, with its company in scope."""

    user: User
    member: Member
    actor: Actor


def forbidden() -> Refusal:
    return Refusal(Code.FORBIDDEN, _("Your role does not allow this. An Admin can do it, or change your role."))


def require(member: Member, right: Right) -> None:
    if not member.may(right):
        raise forbidden()


# Called in the transaction of any change that can end a right, so that the work behind it holds at once.
rights_changed: Hook[[Actor], None] = Hook()
