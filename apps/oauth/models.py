from django.db import models
from django.utils import timezone
from oauth2_provider.models import Application

from apps.core.ids import id_field
from apps.grants.models import Connection
from apps.oauth import redirects
from apps.tenancy.models import CompanyOwned


class Attachment(CompanyOwned):
    """Which client a connection is for. The client's own row is shared by every company."""

    connection = models.OneToOneField(Connection, on_delete=models.PROTECT, related_name="attachment")
    client = models.ForeignKey(Application, on_delete=models.PROTECT, related_name="attachments")
    # As the member last saw them.
    client_name = models.CharField(max_length=80, blank=True)
    redirect_uri = models.TextField()
    consented_at = models.DateTimeField(default=timezone.now)
    # False until the client first comes for its tokens.
    is_claimed = models.BooleanField(default=False)

    @property
    def destination(self) -> redirects.Destination:
        return redirects.destination(self.redirect_uri)


class Authorization(CompanyOwned):
    """One consent: its code, then every token that descends from it. Deleting it ends them all."""

    id = id_field("aut")
    connection = models.ForeignKey(Connection, on_delete=models.PROTECT, related_name="+")
    client = models.ForeignKey(Application, on_delete=models.PROTECT, related_name="authorizations")
    code_hash = models.CharField(max_length=64, unique=True)
    challenge = models.CharField(max_length=43)
    redirect_uri = models.TextField()
    code_expires_at = models.DateTimeField()
    exchanged_at = models.DateTimeField(null=True)


class Token(CompanyOwned):
    """An access token, and the refresh token that came with it."""

    authorization = models.ForeignKey(Authorization, on_delete=models.CASCADE, related_name="tokens")
    connection = models.ForeignKey(Connection, on_delete=models.PROTECT, related_name="+")
    audience = models.TextField()
    access_hash = models.CharField(max_length=64, unique=True)
    access_expires_at = models.DateTimeField()
    refresh_hash = models.CharField(max_length=64, unique=True)
    refresh_expires_at = models.DateTimeField(db_index=True)
    refreshed_at = models.DateTimeField(null=True)


class Tally(models.Model):
    """Registrations in one hour, from one address or from all."""

    source = models.CharField(max_length=64)
    hour = models.DateTimeField()
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "hour"], name="one_tally_per_source_and_hour")]
