"""What an Admin does to the company's webhooks."""

import re
from urllib.parse import urlsplit

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core import network
from apps.core.refusal import Code, Refusal
from apps.core.slow import slow_work
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import record
from apps.notices.models import News, Webhook
from apps.notices.webhooks import delivering
from apps.notices.webhooks.signing import new_secret
from apps.tenancy.actor import Actor
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find

MOST_WEBHOOKS = 5
MAX_URL_LENGTH = 2000


def add_webhook(actor: Actor, url: str) -> Webhook:
    # Once before the name is looked up, which takes the network, and again under the lock of the change.
    with acting(actor, Right.MANAGE):
        _require_room(url)
    _require_callable(url)
    with acting(actor, Right.MANAGE):
        _require_room(url)
        webhook = Webhook.objects.create(url=url, secret=new_secret())
        _record(Event.WEBHOOK_ADDED, actor, webhook)
        return webhook


def send_test(actor: Actor, webhook_id: str) -> None:
    with acting(actor, Right.MANAGE):
        webhook = find(Webhook.objects, webhook_id)
        delivering.queue([delivering.delivery_of(webhook, News.TEST, timezone.now(), {"company_id": actor.company_id})])
        _record(Event.WEBHOOK_TESTED, actor, webhook)


def rotate_secret(actor: Actor, webhook_id: str) -> Webhook:
    with acting(actor, Right.MANAGE):
        webhook = find(Webhook.objects, webhook_id)
        webhook.previous_secret, webhook.secret, webhook.rotated_at = webhook.secret, new_secret(), timezone.now()
        webhook.save()
        _record(Event.WEBHOOK_ROTATED, actor, webhook)
        return webhook


def remove_webhook(actor: Actor, webhook_id: str) -> None:
    with acting(actor, Right.MANAGE):
        webhook = find(Webhook.objects, webhook_id)
        _record(Event.WEBHOOK_REMOVED, actor, webhook)
        webhook.delete()


def _require_room(url: str) -> None:
    existing = list(Webhook.objects.values_list("url", flat=True))
    if url in existing:
        raise Refusal(Code.INVALID_ARGUMENTS, _("The company already has a webhook at this address."))
    if len(existing) >= MOST_WEBHOOKS:
        raise Refusal(Code.CONFLICT, _("A company can have %(limit)s webhooks. Remove one first."), limit=MOST_WEBHOOKS)


def _require_callable(url: str) -> None:
    host = _host(url)
    if not host:
        sentence = _("Type a full address that starts with https://, with no space, accent or password in it.")
        raise Refusal(Code.INVALID_ARGUMENTS, sentence)
    try:
        with slow_work():
            network.resolve(host, allowed_networks_only=urlsplit(url).scheme == "http")
    except network.OutsideAllowedNetworks:
        raise Refusal(Code.INVALID_ARGUMENTS, _("Use an address that starts with https://.")) from None
    except network.ForbiddenAddress:
        sentence = _("This address is on a private network. Use a public one, or ask the operator to allow it.")
        raise Refusal(Code.INVALID_ARGUMENTS, sentence) from None
    except OSError:
        raise Refusal(Code.INVALID_ARGUMENTS, _("No server has this name. Check its spelling.")) from None


def _host(url: str) -> str | None:
    if len(url) > MAX_URL_LENGTH or not re.fullmatch(r"(?i)https?://[!-~]+", url) or not url.isascii():
        return None
    try:
        parts = urlsplit(url)
        return None if "@" in parts.netloc or parts.port == 0 else parts.hostname
    except ValueError:
        return None


def _record(event: Event, actor: Actor, webhook: Webhook) -> None:
    # The host alone: Compliance reads the journal, and the rest of the address may be a token.
    record(event, actor, data={"webhook_id": webhook.id}, details={"address": urlsplit(webhook.url).hostname})
