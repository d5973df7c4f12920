from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.notices.tasks import follow_journals
from apps.tenancy.actor import Actor
from tests.cast import run_jobs


def follow(clock, seconds=30):
    """Does beat's part, then the worker's once that much time has passed."""
    follow_journals()
    clock.shift(seconds)
    run_jobs()


def readers(mails):
    return sorted(mail.to[0].partition("@")[0] for mail in mails)


def report_a_break(cast):
    with lock(cast.company.id):
        record(Event.CHAIN_BROKEN, Actor(cast.company.id))
