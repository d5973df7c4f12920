"""The job that calls a webhook. Its outcome is never journaled, so a failure cannot become news."""

import ssl
from datetime import datetime
from typing import Any

import orjson
from django.utils.translation import gettext_lazy as _

from apps.core.canonical import timestamp
from apps.core.fetching import Reply, TooLarge, fetch
from apps.core.network import ForbiddenAddress
from apps.jobs.kinds import Kind, register
from apps.jobs.models import Job
from apps.jobs.outcomes import Failed, Retry, Unknown, explain
from apps.jobs.queue import enqueue
from apps.notices.models import Delivery, News, Webhook
from apps.notices.news import Item
from apps.notices.webhooks.signing import headers_of

SECONDS = 10
MAX_ANSWER = 64 * 1024
# Named one by one, so that what the journal learns to record does not leave by accident.
_SHARED = ("state", "effect", "units", "credits", "click", "code", "jobs", "target", "changes", "acceptance", "request")

explain(
    webhook_forbidden=_("The address now leads to a network that Gardefou may not call."),
    webhook_unreachable=_("The server could not be reached, or its answer could not be read."),
    webhook_certificate=_("The server's certificate is not valid."),
    webhook_slow=_("The server took too long to answer, and was cut off."),
    webhook_endless=_("The server's answer was too long, and was cut off."),
    webhook_redirect=_("The server pointed to another address. Gardefou does not follow: add that address instead."),
    webhook_error=_("The server answered with an error."),
    webhook_ended=_("The webhook was removed, or the company suspended."),
)


def publish(items: list[Item]) -> None:
    """Under the lock. A webhook hears only of what happened since it was added."""
    webhooks = list(Webhook.objects.only("created_at"))
    queue(
        [
            delivery_of(webhook, item.news, item.entry.at, _data(item))
            for item in items
            for webhook in webhooks
            if webhook.created_at <= item.entry.at
        ]
    )


def delivery_of(webhook: Webhook, news: News, at: datetime, data: dict[str, Any]) -> Delivery:
    body = orjson.dumps({"type": news.value, "timestamp": timestamp(at), "data": data})
    return Delivery(webhook=webhook, news=news, body=body.decode())


def queue(deliveries: list[Delivery]) -> None:
    for delivery, job in zip(deliveries, enqueue(WebhookCall, "", [each.id for each in deliveries]), strict=True):
        delivery.job = job
    Delivery.objects.bulk_create(deliveries)


def _data(item: Item) -> dict[str, Any]:
    columns = ("company_id", "seq", "member_id", "connection_id", "action_id", "product", "operation", "outcome")
    data = {name: getattr(item.entry, name) for name in columns} | {name: item.data.get(name) for name in _SHARED}
    return {name: value for name, value in data.items() if value not in (None, "")}


@register
class WebhookCall(Kind[Delivery]):
    name = "webhook"
    deduplicates = True

    def check(self, job: Job) -> Delivery:
        delivery = Delivery.objects.select_related("webhook").filter(job=job, company__suspended_at=None).first()
        if delivery is None:
            raise Failed("webhook_ended")
        return delivery

    def act(self, work: Delivery) -> None:
        status = _post(work).status
        if 300 <= status < 400:
            raise Failed("webhook_redirect", f"HTTP {status}")
        if not 200 <= status < 300:
            raise (Failed if status == 410 else Retry)("webhook_error", f"HTTP {status}")


def _post(delivery: Delivery) -> Reply:
    body, headers = delivery.body.encode(), headers_of(delivery)
    try:
        return fetch(delivery.webhook.url, seconds=SECONDS, max_bytes=MAX_ANSWER, body=body, headers=headers)
    except ForbiddenAddress as error:
        raise Failed("webhook_forbidden") from error
    except TooLarge as error:
        raise Failed("webhook_endless") from error
    except TimeoutError as error:
        raise Unknown("webhook_slow") from error
    except ssl.SSLCertVerificationError as error:
        raise Retry("webhook_certificate") from error
    except OSError as error:
        raise Retry("webhook_unreachable") from error
