"""Anyone may register a client, which gives no right. So only the number is limited."""

from datetime import timedelta
from ipaddress import ip_address, ip_network
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from oauth2_provider.models import Application

from apps.core.crypto import keyed_hash
from apps.core.refusal import Code, Refusal
from apps.oauth.credentials import Secret
from apps.oauth.metadata import GRANT_TYPES, SECRET_METHODS, Metadata
from apps.oauth.models import Tally

PER_ADDRESS = 30
OVERALL = 600


def register(metadata: Metadata, ip: str) -> dict[str, Any]:
    """Returns what was registered, which may be less than what was asked."""
    client = metadata.as_client(Application.RegistrationSource.DCR)
    method = metadata.token_endpoint_auth_method or "client_secret_basic"
    proof: dict[str, Any] = {"token_endpoint_auth_method": "none"}
    if method in SECRET_METHODS:
        secret = Secret.CLIENT.new()
        client.client_type, client.client_secret = Application.CLIENT_CONFIDENTIAL, Secret.CLIENT.hash(secret)
        proof = {"token_endpoint_auth_method": method, "client_secret": secret, "client_secret_expires_at": 0}
    with transaction.atomic():
        _count("all", OVERALL)
        _count(keyed_hash("registration", _subscriber(ip)), PER_ADDRESS)
        client.save()
    return proof | {
        "client_id": client.client_id,
        "client_id_issued_at": int(client.created.timestamp()),
        "client_name": client.name,
        "redirect_uris": metadata.redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    }


def _subscriber(ip: str) -> str:
    """Whoever has one IPv6 address has its whole /64."""
    if ":" not in ip:
        return ip
    return str(getattr(ip_address(ip), "ipv4_mapped", None) or ip_network((ip.partition("%")[0], 64), strict=False))


def _count(source: str, limit: int) -> None:
    now = timezone.now()
    hour = now.replace(minute=0, second=0, microsecond=0)
    Tally.objects.bulk_create([Tally(source=source, hour=hour)], ignore_conflicts=True)
    if not Tally.objects.filter(source=source, hour=hour, count__lt=limit).update(count=F("count") + 1):
        sentence = _("Too many apps have registered in this hour. Try again in %(retry_after)s seconds.")
        raise Refusal(Code.RATE_LIMITED, sentence, retry_after=(hour + timedelta(hours=1) - now).seconds + 1)
