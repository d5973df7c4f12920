"""Signed statements of where a company's chain stood. Whoever can write to the database cannot forge one."""

from django.conf import settings
from django.db import models

from apps.core.canonical import timestamp
from apps.journal.signing import Signer, Statement
from apps.tenancy.models import Company, CompanyOwned


class Checkpoint(CompanyOwned):
    pk = models.CompositePrimaryKey("company_id", "seq")
    company = models.ForeignKey(Company, models.PROTECT, related_name="+", db_index=False)
    seq = models.BigIntegerField()
    hash = models.CharField(max_length=64)
    at = models.DateTimeField()
    signature = models.CharField(max_length=128)

    @property
    def statement(self) -> Statement:
        return Statement(self.company_id, self.seq, self.hash, timestamp(self.at), self.signature)

    def as_text(self) -> str:
        """The one line to keep outside the database."""
        return self.statement.as_text()


def signer() -> Signer:
    return Signer(settings.SIGNING_SECRET)


def latest_checkpoint() -> Checkpoint | None:
    return Checkpoint.objects.order_by("-seq").first()
