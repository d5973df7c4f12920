from celery import shared_task
from django.utils import timezone

from apps.gate import actions, rates
from apps.gate.models import Action, Counter, State
from apps.journal import retention
from apps.journal.writing import lock
from apps.tenancy.actor import Actor
from apps.tenancy.models import Company
from apps.tenancy.scoping import across_companies


@shared_task
def expire_actions() -> None:
    """Writes down what the deadline has already decided."""
    now = timezone.now()
    with across_companies():
        overdue = Action.objects.filter(state=State.PENDING, expires_at__lte=now)
        company_ids = set(overdue.values_list("company_id", flat=True))
    for company_id in company_ids:
        with lock(company_id):
            for action in overdue.filter(company_id=company_id):
                actions.end(Actor(company_id), action, State.EXPIRED)


@shared_task
def forget_counters() -> None:
    before = int(timezone.now().timestamp()) - 2 * rates.WINDOW
    with across_companies():
        Counter.objects.filter(name__startswith=rates.BY_SECOND, period__lt=before).delete()


@shared_task
def erase_old_details() -> None:
    for company_id in list(Company.objects.values_list("id", flat=True)):
        retention.erase_what_is_due(company_id)
