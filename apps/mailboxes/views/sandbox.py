from email import message_from_bytes, policy

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from apps.core.paging import page
from apps.mailboxes.models import SandboxMail
from apps.mailboxes.senders import mailboxes
from apps.tenancy.actor import MemberRequest, forbidden
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find


def mail_list(request: MemberRequest) -> HttpResponse:
    context = {
        "page": page(_readable_by(request.member).defer("raw"), request.GET.get("cursor")),
        "sandbox": mailboxes().filter(is_sandbox=True).first(),
        "manages": request.member.may(Right.MANAGE),
    }
    return render(request, "mailboxes/sandbox.html", context)


def mail_detail(request: MemberRequest, mail_id: str) -> HttpResponse:
    mail = find(_readable_by(request.member), mail_id)
    message = message_from_bytes(bytes(mail.raw), policy=policy.default)
    body = message.get_body(("plain",))
    context = {
        "mail": mail,
        "sender": str(message.get("From", "")),
        "headers": [(name, str(value)) for name, value in message.items()],
        "text": body.get_content().replace("\r\n", "\n").removesuffix("\n") if body else "",
    }
    return render(request, "mailboxes/sandbox_mail.html", context)


def _readable_by(member: Member) -> QuerySet[SandboxMail]:
    if Product.MAIL not in member.open_products:
        raise forbidden()
    return SandboxMail.objects.all()
