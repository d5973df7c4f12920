from celery import shared_task
from django.db.models import OuterRef, Subquery

from apps.journal import sealing
from apps.journal.chain import GENESIS
from apps.journal.checkpoints import Checkpoint
from apps.journal.models import Head
from apps.tenancy.scoping import across_companies


@shared_task
def sign_checkpoints() -> None:
    """For each company whose head moved since its last checkpoint."""
    with across_companies():
        latest = Checkpoint.objects.filter(company_id=OuterRef("company_id")).order_by("-seq").values("hash")[:1]
        heads = list(Head.objects.values_list("company_id", "hash", Subquery(latest)))
    for company_id, head, signed in heads:
        if head != (signed or GENESIS):
            sealing.sign_checkpoint(company_id)
