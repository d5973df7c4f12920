from django.db import models
from django.utils import timezone

from apps.core.addresses import MAX_ADDRESS_LENGTH
from apps.core.ids import id_field
from apps.jobs.models import Job
from apps.mailboxes.models import MAX_NAME_LENGTH, Mailbox
from apps.tenancy.models import CompanyOwned


class Letter(CompanyOwned):
    """What was approved or launched, once for all its recipients. It is never edited."""

    id = id_field("ltr")
    mailbox = models.ForeignKey(Mailbox, on_delete=models.PROTECT, related_name="+")
    from_address = models.CharField(max_length=MAX_ADDRESS_LENGTH)
    from_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    subject = models.TextField()
    text = models.TextField()
    # The mention added below the text, if an AI wrote it and no person read it. The mark goes with it.
    ai_mention = models.TextField(blank=True)


class Message(CompanyOwned):
    """One mail to one recipient. Its state is its job's."""

    id = id_field("msg")
    letter = models.ForeignKey(Letter, on_delete=models.PROTECT, related_name="messages")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    to = models.CharField(max_length=MAX_ADDRESS_LENGTH)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["company", "id"], name="message_by_company")]
