from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.gate.access import visible_actions
from apps.gate.screen import OperationForm, show
from apps.mail.forms import ComposeForm
from apps.mail.operations.messages import DeleteMessage, GetMessage, ListMessages
from apps.mail.operations.send import SendMessage
from apps.tenancy.actor import MemberRequest, forbidden
from apps.tenancy.roles import Product, Right


def message_list(request: MemberRequest) -> HttpResponse:
    page = show(request.actor, ListMessages, cursor=request.GET.get("cursor"), limit=50)
    return render(request, "mail/messages.html", {"page": page})


def message_detail(request: MemberRequest, message_id: str) -> HttpResponse:
    message = show(request.actor, GetMessage, message_id=message_id)
    sees_action = visible_actions(request.member).filter(pk=message.action_id).exists()
    return render(request, "mail/message.html", {"message": message, "sees_action": sees_action})


def compose(request: MemberRequest) -> HttpResponse:
    if Product.MAIL not in request.member.open_products:
        raise forbidden()
    form = ComposeForm(request.POST or None)
    if (answer := form.submit(request.actor, SendMessage)) and answer.action:
        return redirect("action", answer.action.id)
    return render(request, "mail/compose.html", {"form": form, "manages": request.member.may(Right.MANAGE)})


def delete(request: MemberRequest, message_id: str) -> HttpResponse:
    form = OperationForm(request.POST if request.method == "POST" else None)
    if form.submit(request.actor, DeleteMessage, message_id=message_id):
        messages.success(request, _("The message was deleted."))
        return redirect("mail:messages")
    message = show(request.actor, GetMessage, message_id=message_id)
    return render(request, "mail/delete.html", {"form": form, "message": message})
