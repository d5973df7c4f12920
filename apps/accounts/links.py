"""Links that carry a secret. Only its keyed hash is stored."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import OneTimeLink
from apps.core.crypto import keyed_hash
from apps.core.refusal import Code, Refusal
from apps.tenancy.models import Member

ONE_TIME_LINK_LIFE = timedelta(days=1)


def token_hash(token: str) -> str:
    return keyed_hash("link", token)


def new_link(url_name: str) -> tuple[str, str]:
    """Returns the link and the hash to store. It is built on the instance's address, never on a request's."""
    token = secrets.token_urlsafe(32)
    return settings.PUBLIC_URL + reverse(url_name, args=[token]), token_hash(token)


def issue(purpose: OneTimeLink.Purpose, member: Member | None = None) -> str:
    """A purpose is also the name of the page that its link opens."""
    link, hashed = new_link(purpose.value)
    OneTimeLink.objects.filter(expires_at__lte=timezone.now()).delete()
    OneTimeLink.objects.create(
        purpose=purpose, token_hash=hashed, member=member, expires_at=timezone.now() + ONE_TIME_LINK_LIFE
    )
    return link


def matching(purpose: OneTimeLink.Purpose, token: str) -> QuerySet[OneTimeLink]:
    return OneTimeLink.objects.filter(purpose=purpose, token_hash=token_hash(token), expires_at__gt=timezone.now())


def dead_link() -> Refusal:
    return Refusal(Code.NOT_FOUND, _("This link was already used or has expired. Start Gardefou again for a new one."))
