from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from apps.accounts.views.common import posted
from apps.mailboxes import managing
from apps.mailboxes.faults import Fault
from apps.mailboxes.forms import MailboxForm, SenderForm
from apps.mailboxes.senders import mailboxes
from apps.mailboxes.trial import try_mailbox
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find


def mailbox_list(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.MANAGE)
    existing = list(mailboxes())
    context = {"mailboxes": existing, "has_sandbox": any(mailbox.is_sandbox for mailbox in existing)}
    return render(request, "mailboxes/list.html", context)


@sensitive_post_parameters("password")
def add(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.MANAGE)
    form = MailboxForm(posted(request))
    if form.is_valid():
        with form.showing_invalid_field():
            mailbox = managing.add_mailbox(request.actor, **form.arguments())
            return _done(request, _("%(address)s is added. Test it to be sure that it works."), mailbox.address)
    return render(request, "mailboxes/add.html", {"form": form})


@require_POST
def add_sandbox(request: MemberRequest) -> HttpResponse:
    mailbox = managing.add_sandbox(request.actor)
    return _done(request, _("The sandbox is added. Mail from %(address)s stays in Gardefou."), mailbox.address)


@sensitive_post_parameters("password")
def change(request: MemberRequest, mailbox_id: str) -> HttpResponse:
    require(request.member, Right.MANAGE)
    mailbox = find(mailboxes(), mailbox_id)
    form_class = SenderForm if mailbox.is_sandbox else MailboxForm
    form = form_class(posted(request), initial=model_to_dict(mailbox, exclude=["password"]))
    if form.is_valid():
        with form.showing_invalid_field():
            changed = managing.change_mailbox(request.actor, mailbox_id, **form.arguments())
            return _done(request, _("%(address)s is saved."), changed.address)
    return render(request, "mailboxes/change.html", {"form": form, "mailbox": mailbox})


@require_POST
def make_default(request: MemberRequest, mailbox_id: str) -> HttpResponse:
    mailbox = managing.make_default(request.actor, mailbox_id)
    return _done(request, _("%(address)s is now the default sender."), mailbox.address)


def remove(request: MemberRequest, mailbox_id: str) -> HttpResponse:
    require(request.member, Right.MANAGE)
    mailbox = find(mailboxes(), mailbox_id)
    if request.method == "POST":
        managing.remove_mailbox(request.actor, mailbox_id)
        return _done(request, _("%(address)s is removed."), mailbox.address)
    return render(request, "mailboxes/remove.html", {"mailbox": mailbox, "heir": managing.next_default(mailbox)})


@require_POST
def test(request: MemberRequest, mailbox_id: str) -> HttpResponse:
    mailbox = try_mailbox(request.actor, mailbox_id)
    if not mailbox.test_code:
        if mailbox.is_sandbox:
            return _done(request, _("The test mail is in the sandbox. Nothing left Gardefou."), mailbox.address)
        return _done(request, _("The server accepted a test mail for %(address)s. Look for it there."), mailbox.address)
    if mailbox.test_code == Fault.UNCONFIRMED:
        messages.warning(request, mailbox.test_sentence)
    else:
        messages.error(request, _("The test mail was not sent. %(reason)s") % {"reason": mailbox.test_sentence})
    return redirect("mailboxes:list")


def _done(request: MemberRequest, sentence: str, address: str) -> HttpResponse:
    messages.success(request, sentence % {"address": address})
    return redirect("mailboxes:list")
