"""The broad sorts of entry that a reader filters by."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code
from apps.journal.chain import Link
from apps.journal.events import Event

_REFUSALS = frozenset(Code)


class Kind(models.TextChoices):
    CHANGES = "changes", _("Changes")
    REFUSALS = "refusals", _("Refusals")
    RIGHTS = "rights", _("Rights")


def kind_of(link: Link) -> str | None:
    """None for a read or a dry run, so that the commonest entry costs no index."""
    if link.event in (Event.CALL, Event.CLICK) and link.outcome in _REFUSALS:
        return Kind.REFUSALS.value
    if link.action_id:
        return Kind.CHANGES.value
    return None if link.event == Event.CALL else Kind.RIGHTS.value
