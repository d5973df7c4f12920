"""What the entries of a period rest on, and that lies before it."""

import re
from collections.abc import Iterator

from django.db.models import Q

from apps.grants.models import Acceptance
from apps.journal.chain import Link
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry

_ACCEPTANCE_ID = re.compile(r'"(acc_[0-9a-v]{24})"')
# Only the call that made an action, and the clicks on it, hold its digest.
_DIGEST = '"digest":'
_CALL = Event.CALL.value
_AT_A_TIME = 500


class Citations:
    def __init__(self, first_seq: int) -> None:
        self._before = Entry.objects.filter(seq__lt=first_seq)
        self._has_past = first_seq > 1
        self._acceptances: set[str] = set()
        self._new_actions: set[str] = set()
        self._earlier_actions: set[str] = set()

    def note(self, link: Link) -> None:
        if '"acc_' in link.data:
            self._acceptances.update(_ACCEPTANCE_ID.findall(link.data))
        if self._has_past and link.action_id and link.action_id not in self._new_actions:
            is_new = link.event == _CALL and _DIGEST in link.data
            (self._new_actions if is_new else self._earlier_actions).add(link.action_id)

    def earlier_seqs(self) -> list[int]:
        """Calls, clicks and acceptances, with the tightenings that could have ended those acceptances."""
        seqs = []
        for action_ids in _in_batches(self._earlier_actions):
            grounds = self._before.filter(action_id__in=action_ids, data__contains=_DIGEST)
            for seq, data in grounds.values_list("seq", "data"):
                seqs.append(seq)
                self._acceptances.update(_ACCEPTANCE_ID.findall(data))
        changes = self._before.filter(Q(event=Event.WARNING_ACCEPTED) | Q(event=Event.TIGHTENED), kind=Kind.RIGHTS)
        any_cited = False
        for seq, event, data in changes.order_by("seq").values_list("seq", "event", "data"):
            is_cited = not self._acceptances.isdisjoint(_ACCEPTANCE_ID.findall(data))
            any_cited |= is_cited
            if is_cited or (any_cited and event == Event.TIGHTENED):
                seqs.append(seq)
        return sorted(seqs)

    def acceptances(self) -> Iterator[Acceptance]:
        """Ask after `earlier_seqs`, whose entries cite more."""
        for ids in _in_batches(self._acceptances):
            yield from Acceptance.objects.filter(pk__in=ids).order_by("pk")


def _in_batches(ids: set[str]) -> Iterator[list[str]]:
    ordered = sorted(ids)
    return (ordered[start : start + _AT_A_TIME] for start in range(0, len(ordered), _AT_A_TIME))
