from django import forms
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from apps.accounts.views.common import posted
from apps.core.forms import showing_refusals
from apps.core.paging import page
from apps.core.refusal import Code
from apps.notices.models import Delivery, News, Webhook
from apps.notices.webhooks import managing
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find


class WebhookForm(forms.Form):
    url = forms.CharField(
        label=_("Address"),
        help_text=_("The other tool gives it to you. It starts with https://."),
        max_length=managing.MAX_URL_LENGTH,
        widget=forms.URLInput,
    )


def webhook_list(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.MANAGE)
    latest = Delivery.objects.filter(webhook=OuterRef("pk")).order_by("-id").values("job__state")[:1]
    webhooks = Webhook.objects.annotate(last_state=Subquery(latest)).order_by("id")
    return render(request, "notices/webhooks.html", {"webhooks": webhooks, "news": News.choices})


@sensitive_post_parameters("url")
def add(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.MANAGE)
    form = WebhookForm(posted(request))
    if form.is_valid():
        with showing_refusals(form, {Code.INVALID_ARGUMENTS: "url"}):
            webhook = managing.add_webhook(request.actor, form.cleaned_data["url"])
            return render(request, "notices/secret.html", {"webhook": webhook})
    return render(request, "notices/add.html", {"form": form})


def log(request: MemberRequest, webhook_id: str) -> HttpResponse:
    webhook = _managed(request, webhook_id)
    deliveries = page(Delivery.objects.filter(webhook=webhook).select_related("job"), request.GET.get("cursor"))
    return render(request, "notices/log.html", {"webhook": webhook, "page": deliveries})


@require_POST
def test(request: MemberRequest, webhook_id: str) -> HttpResponse:
    managing.send_test(request.actor, webhook_id)
    messages.success(request, _("A test is on its way. Reload this page to see how it went."))
    return redirect("webhooks:log", webhook_id)


def rotate(request: MemberRequest, webhook_id: str) -> HttpResponse:
    if request.method == "POST":
        return render(request, "notices/secret.html", {"webhook": managing.rotate_secret(request.actor, webhook_id)})
    return render(request, "notices/rotate.html", {"webhook": _managed(request, webhook_id)})


def remove(request: MemberRequest, webhook_id: str) -> HttpResponse:
    if request.method == "POST":
        managing.remove_webhook(request.actor, webhook_id)
        messages.success(request, _("The webhook is removed."))
        return redirect("webhooks:list")
    return render(request, "notices/remove.html", {"webhook": _managed(request, webhook_id)})


def _managed(request: MemberRequest, webhook_id: str) -> Webhook:
    require(request.member, Right.MANAGE)
    return find(Webhook.objects, webhook_id)
