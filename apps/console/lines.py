"""Journal entries made ready to show, in two queries however many there are."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from apps.console import sentences
from apps.console.badges import Badge, action_badge, outcome_badge
from apps.console.stops import target_in_a_sentence
from apps.gate.access import visible_actions
from apps.gate.models import Action
from apps.gate.operation import OPERATIONS
from apps.grants.models import Connection
from apps.journal.models import Entry
from apps.tenancy.actor import Door
from apps.tenancy.models import Member
from apps.tenancy.roles import Product


@dataclass(frozen=True)
class Line:
    entry: Entry
    connection: str
    sentence: str
    notes: list[str]
    badge: Badge | None
    # None also when the reader may not open it.
    action: Action | None

    @property
    def now(self) -> Badge | None:
        """Where the action is now, unless the entry's own badge says so already."""
        present = action_badge(self.action) if self.action else None
        return None if present == self.badge else present

    @property
    def share(self) -> dict[str, int] | None:
        """For an outcome that befell only part of a batch."""
        count, total = self.entry.facts.get("jobs", 0), sum(self.action.work.values()) if self.action else 0
        return {"count": count, "total": total} if 0 < count < total else None


def lines(member: Member, entries: list[Entry]) -> list[Line]:
    """Load the entries with their member's user."""
    connections = Connection.objects.filter(id__in={entry.connection_id for entry in entries})
    names = dict(connections.values_list("id", "name"))
    action_ids = {entry.action_id for entry in entries if entry.action_id}
    actions = visible_actions(member).only("state", "expires_at", "work").in_bulk(action_ids)
    return [_line(entry, names.get(entry.connection_id or "", ""), actions.get(entry.action_id)) for entry in entries]


def _line(entry: Entry, connection: str, action: Action | None) -> Line:
    operation = OPERATIONS.get(entry.operation)
    names = {
        "who": _who(entry, connection),
        "operation": operation.title if operation else entry.operation,
        "target": target_in_a_sentence(entry.facts.get("target", ""), connection),
        "level": Product(entry.product).label if entry.product else connection,
    }
    sentence = sentences.headline(entry, names)
    return Line(entry, connection, sentence, sentences.notes(entry), outcome_badge(entry), action)


def _who(entry: Entry, connection: str) -> str:
    if entry.door in (Door.REST, Door.MCP):
        return connection
    if entry.member:
        return str(entry.member)
    return _("The operator") if entry.door == Door.COMMAND else "Gardefou"
