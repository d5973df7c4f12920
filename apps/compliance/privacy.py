"""Erasing one person's details on request."""

from itertools import chain

from apps.accounts import second_factor
from apps.journal import erasing
from apps.journal.acting import acting
from apps.journal.erasing import Found, Person
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor
from apps.tenancy.roles import Right
from apps.tenancy.scoping import within


def unsent_work(person: Person) -> list[Found]:
    return [found for found in chain(*erasing.unsent_work(person)) if found.keys]


def stored_copies(company_id: str, person: Person) -> list[Found]:
    return [found for found in chain([erasing.in_journal(company_id, person)], *erasing.copies(person)) if found.keys]


def erase_person(actor: Actor, address: str, code: str) -> None:
    """Call it outside any transaction. If it is cut short, asking again finds what is left."""
    with acting(actor, Right.EXPORT_EVIDENCE) as member:
        # A refusal here spares the code.
        unsent_work(Person.at(address))
    method = second_factor.verify(member.user, code)
    with acting(actor, Right.EXPORT_EVIDENCE):
        person = Person.at(address)
        unsent = unsent_work(person)
        for found in unsent:
            found.remove(actor, found.keys)
        cancelled = sum(len(found.keys) for found in unsent)
        record(Event.PERSON_ERASED, actor, data={"second_factor": method, "cancelled": cancelled})
    with within(actor.company_id):
        stored = stored_copies(actor.company_id, person)
    for found in stored:
        for keys in erasing.batches(found.keys):
            with lock(actor.company_id):
                found.remove(actor, keys)
