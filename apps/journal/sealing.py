"""Signs a chain that is whole, and tells of one that is not."""

import logging
from collections import deque

from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone

from apps.journal.checkpoints import Checkpoint, latest_checkpoint, signer
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry
from apps.journal.verifying import Broken, walk
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor
from apps.tenancy.scoping import within

logger = logging.getLogger(__name__)


def sign_checkpoint(company_id: str) -> None:
    """Verifies what is new, then signs it. After a break, the whole chain must verify before anything is signed."""
    with within(company_id):
        latest = latest_checkpoint()
        entries = walk(latest.seq, latest.hash) if latest and _can_start_from(latest) else walk()
        try:
            newest = deque(entries, maxlen=1)
        except Broken as broken:
            report_break(company_id, broken.seq)
            return
        if newest:
            checkpoint = Checkpoint(
                company_id=company_id, seq=newest[0].link.seq, hash=newest[0].hash, at=timezone.now()
            )
            checkpoint.signature = checkpoint.statement.signed(signer()).signature
            Checkpoint.objects.bulk_create([checkpoint], ignore_conflicts=True)


def report_break(company_id: str, seq: int) -> None:
    """Journals it, unless the chain is already known to be broken there or earlier."""
    logger.error("The journal of %s is broken at entry %s.", company_id, seq)
    try:
        with lock(company_id):
            if not any(known.facts.get("seq", seq) <= seq for known in _breaks_since(latest_checkpoint())):
                record(Event.CHAIN_BROKEN, Actor(company_id), data={"seq": seq})
    except IntegrityError:
        logger.error("The journal of %s takes no more entries: its head was moved back.", company_id)


def _can_start_from(checkpoint: Checkpoint) -> bool:
    return (
        checkpoint.statement.is_signed_by(signer().public_key)
        and Entry.objects.filter(seq=checkpoint.seq, hash=checkpoint.hash).exists()
        and not _breaks_since(checkpoint).exists()
    )


def _breaks_since(checkpoint: Checkpoint | None) -> QuerySet[Entry]:
    # By time, because a chain that was cut gives the same numbers again.
    breaks = Entry.objects.filter(kind=Kind.RIGHTS, event=Event.CHAIN_BROKEN)
    return breaks.filter(at__gte=checkpoint.at) if checkpoint else breaks
