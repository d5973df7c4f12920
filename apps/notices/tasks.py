import logging
from collections import deque
from collections.abc import Callable, Iterable

from celery import shared_task

from apps.notices import following, purging, summarising
from apps.tenancy.models import Company

# What is left after this many batches waits for the next run.
MOST_TURNS = 20

logger = logging.getLogger(__name__)


@shared_task
def follow_journals() -> None:
    _in_turns(following.follow_batch, following.companies_behind())


@shared_task
def summarise() -> None:
    _in_turns(summarising.summarise_next_day, summarising.companies_due())


@shared_task
def purge() -> None:
    _in_turns(purging.purge_batch, Company.objects.values_list("id", flat=True))


def _in_turns(step: Callable[[str], bool], company_ids: Iterable[str]) -> None:
    """One company's backlog or fault holds no other back. `step` says whether it has more to do."""
    line = deque((company_id, 1) for company_id in company_ids)
    while line:
        company_id, turn = line.popleft()
        try:
            if step(company_id) and turn < MOST_TURNS:
                line.append((company_id, turn + 1))
        except Exception:
            logger.exception("%s broke for %s", step.__name__, company_id)
