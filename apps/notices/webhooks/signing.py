"""Secrets and signatures, as Standard Webhooks defines them."""

import base64
import hmac
import secrets
from datetime import timedelta

from django.utils import timezone

from apps.notices.models import Delivery

PREFIX = "whsec_"
# After a rotation the old secret signs too, while the receiver is being given the new one.
OVERLAP = timedelta(hours=24)


def new_secret() -> str:
    return PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def headers_of(delivery: Delivery) -> dict[str, str]:
    webhook, now = delivery.webhook, timezone.now()
    sent_at = str(int(now.timestamp()))
    signed = f"{delivery.id}.{sent_at}.{delivery.body}".encode()
    in_force = [webhook.secret]
    if webhook.rotated_at and now < webhook.rotated_at + OVERLAP:
        in_force.append(webhook.previous_secret)
    return {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": sent_at,
        "webhook-signature": " ".join(_signature(secret, signed) for secret in in_force),
    }


def _signature(secret: str, signed: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(PREFIX))
    return "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
