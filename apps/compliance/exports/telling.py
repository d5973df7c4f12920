from apps.journal.acting import active_member
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor, require
from apps.tenancy.roles import Right


def record_export(actor: Actor, what: str, format: str, **filters: object) -> None:
    """Call it before handing anything over. Filters are chained for good: ids, codes and dates only."""
    with lock(actor.company_id):
        # The operator's command has no member.
        if actor.member_id:
            require(active_member(actor), Right.EXPORT_EVIDENCE)
        chosen = {name: str(value) for name, value in filters.items() if value}
        record(Event.EVIDENCE_EXPORTED, actor, data={"what": str(what), "format": str(format), "filters": chosen})
