from datetime import timedelta

from celery import shared_task
from django.db.models import QuerySet
from django.utils import timezone
from oauth2_provider.models import Application

from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.oauth.models import Attachment, Authorization, Tally, Token
from apps.tenancy.actor import Actor, rights_changed
from apps.tenancy.scoping import across_companies

ABANDONED_AFTER = timedelta(hours=1)
UNUSED_AFTER = timedelta(days=1)
# SQLite has one writer, so no run may keep it for long.
AT_ONCE = 2000


@shared_task
def purge() -> None:
    _revoke_abandoned()
    now = timezone.now()
    with across_companies():
        _delete(Token.objects.filter(refresh_expires_at__lte=now))
        _delete(Token.objects.filter(connection__revoked_at__isnull=False))
        _delete(Authorization.objects.filter(tokens=None, code_expires_at__lte=now - ABANDONED_AFTER))
        _delete(Application.objects.filter(attachments=None, authorizations=None, created__lte=now - UNUSED_AFTER))
    _delete(Tally.objects.filter(hour__lte=now - timedelta(hours=1)))


def _delete(rows: QuerySet) -> None:
    rows.filter(pk__in=list(rows.values_list("pk", flat=True)[:AT_ONCE])).delete()


def _revoke_abandoned() -> None:
    """The client never came for its tokens. The row stays, because the journal and acceptances name it."""
    now = timezone.now()
    with across_companies():
        unclaimed = Attachment.objects.filter(is_claimed=False, consented_at__lte=now - ABANDONED_AFTER)
        abandoned = unclaimed.filter(connection__revoked_at=None).select_related("connection")
        company_ids = set(abandoned.values_list("company_id", flat=True))
    for company_id in company_ids:
        server = Actor(company_id)
        with lock(company_id):
            for attachment in abandoned.filter(company_id=company_id):
                attachment.connection.revoked_at = now
                attachment.connection.save()
                record(Event.CONNECTION_ABANDONED, server, connection_id=attachment.connection_id)
            rights_changed(server)
