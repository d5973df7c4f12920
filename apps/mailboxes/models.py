from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.addresses import MAX_ADDRESS_LENGTH
from apps.core.crypto import EncryptedTextField
from apps.core.ids import id_field
from apps.jobs.outcomes import sentence
from apps.tenancy.models import CompanyOwned

MAX_NAME_LENGTH = 100
MAX_HOST_LENGTH = 253
MAX_CREDENTIAL_LENGTH = 320


class Security(models.TextChoices):
    STARTTLS = "starttls", _("STARTTLS (usually port 587)")
    TLS = "tls", _("TLS (usually port 465)")
    NONE = "none", _("No encryption (private network only)")


class Mailbox(CompanyOwned):
    """A removed mailbox's row stays, for the mails that name it."""

    id = id_field("mbx")
    address = models.CharField(max_length=MAX_ADDRESS_LENGTH)
    name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    is_sandbox = models.BooleanField(default=False, editable=False)
    is_default = models.BooleanField(default=False)
    host = models.CharField(max_length=MAX_HOST_LENGTH, blank=True)
    port = models.PositiveIntegerField(default=0)
    security = models.CharField(max_length=8, choices=Security, blank=True)
    username = models.CharField(max_length=MAX_CREDENTIAL_LENGTH, blank=True)
    password = EncryptedTextField(blank=True)
    tested_at = models.DateTimeField(null=True, blank=True)
    # Empty when the last test passed.
    test_code = models.CharField(max_length=40, blank=True)
    test_detail = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "company", Lower("address"), condition=models.Q(removed_at=None), name="one_mailbox_per_address"
            ),
            models.UniqueConstraint(fields=["company"], condition=models.Q(is_default=True), name="one_default_sender"),
        ]

    def __str__(self) -> str:
        return self.address

    @property
    def test_sentence(self) -> str:
        return sentence(self.test_code)


class SandboxMail(CompanyOwned):
    """`raw` is what an SMTP server would have received. `subject` is copied out of it for the list."""

    id = id_field("sbx")
    mailbox = models.ForeignKey(Mailbox, on_delete=models.PROTECT, related_name="+")
    recipient = models.CharField(max_length=MAX_ADDRESS_LENGTH)
    subject = models.TextField(blank=True)
    raw = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["company", "id"], name="sandbox_mail_by_company")]
