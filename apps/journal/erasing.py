"""Erasing one person's details. Each app that holds a copy registers it from its `erasure` module."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.core.hooks import Hook
from apps.journal.mentions import addresses_in, key_of
from apps.journal.models import Entry, Mention
from apps.tenancy.actor import Actor
from apps.tenancy.models import Member

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Rows to a transaction: while it lasts, the company's calls wait.
BATCH = 200


@dataclass(frozen=True)
class Person:
    # In lower case.
    address: str
    # Their memberships that have ended. Empty while they are a member.
    former_member_ids: list[str]
    is_member: bool

    @classmethod
    def at(cls, address: str) -> "Person":
        address = address.lower()
        removals = dict(Member.objects.filter(user__email=address).values_list("id", "removed_at"))
        is_member = None in removals.values()
        return cls(address, [] if is_member else list(removals), is_member)

    def is_in(self, value: Any) -> bool:
        return self.address in addresses_in(value)

    def named_in(self, rows: QuerySet[Any], *fields: str) -> list[Any]:
        """The keys of the rows that hold this very address in one of these fields, and not merely a longer one."""
        local_part = f"{self.address.partition('@')[0]}@"
        likely = Q(*(Q(**{f"{field}__icontains": local_part}) for field in fields), _connector=Q.OR)
        return [pk for pk, *values in rows.filter(likely).values_list("pk", *fields).iterator() if self.is_in(values)]


class Found(NamedTuple):
    """Rows of one sort. `remove` is given some of their keys, under the company's lock."""

    label: "StrOrPromise"
    keys: Sequence[Any]
    remove: Callable[[Actor, Sequence[Any]], object]


# What has not left yet, to be cancelled. It is asked under the lock, and may refuse the erasure.
unsent_work: Hook[[Person], list[Found]] = Hook()
# What is stored. It is asked outside the lock, so it may read a whole table.
copies: Hook[[Person], list[Found]] = Hook()


def batches(keys: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (keys[start : start + BATCH] for start in range(0, len(keys), BATCH))


def blank(entries: QuerySet[Entry]) -> None:
    """The only change that the database allows to an entry."""
    entries.exclude(details="").update(salt="", details="")


def in_journal(company_id: str, person: Person) -> Found:
    key = key_of(company_id, person.address)
    seqs = set(Mention.objects.filter(key=key).values_list("seq", flat=True))
    own = Entry.objects.filter(member_id__in=person.former_member_ids, details__contains='"ip":')
    return Found(_("Journal entries"), sorted(seqs.union(own.values_list("seq", flat=True))), partial(_erase, key))


def _erase(key: str, actor: Actor, seqs: Sequence[int]) -> None:
    blank(Entry.objects.filter(seq__in=seqs))
    # The other recipients of the same mail can still be traced to it.
    Mention.objects.filter(key=key, seq__in=seqs).delete()
