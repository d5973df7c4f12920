"""From a complaint to the journal: by recipient, or by Message-ID."""

from django.db.models import QuerySet

from apps.journal.events import Event
from apps.journal.mentions import key_of
from apps.journal.models import Entry, Mention
from apps.mail.models import Message


def mentioning(company_id: str, term: str) -> QuerySet[Mention] | QuerySet[Entry]:
    """Rows whose `seq` is that of an entry found. A message's id also finds its request and the clicks on it."""
    mentions = Mention.objects.filter(key=key_of(company_id, term))
    if "@" in term:
        return mentions
    found = dict(Entry.objects.filter(seq__in=mentions.values("seq")).values_list("seq", "action_id"))
    # A message that has not left has no entry of its own yet.
    action_ids = {*found.values(), *Message.objects.filter(pk=term).values_list("job__action_id", flat=True)}
    around = Entry.objects.filter(action_id__in=action_ids).values_list("seq", "event")
    return Entry.objects.filter(seq__in=[seq for seq, event in around if event != Event.OUTCOME or seq in found])
