"""Which journal entries are worth telling."""

import logging
from typing import Any, NamedTuple

import orjson

from apps.gate.answer import Status
from apps.gate.models import Decision
from apps.grants.vocabulary import looseness
from apps.jobs.models import JobState
from apps.journal.events import Event
from apps.journal.models import Entry
from apps.notices.models import News

logger = logging.getLogger(__name__)

_ALWAYS: dict[str, News] = {
    Event.GRANT_REQUESTED: News.REQUESTED,
    Event.STOPPED: News.STOPPED,
    Event.RESUMED: News.RESUMED,
    Event.CHAIN_BROKEN: News.BROKEN,
}


class Item(NamedTuple):
    news: News
    entry: Entry
    # The entry's chained data, which holds no personal detail.
    data: dict[str, Any]


def item_of(entry: Entry) -> Item | None:
    try:
        data = dict(orjson.loads(entry.data))
        news = _news(entry, data)
    except (KeyError, TypeError, ValueError):
        # An entry that was tampered with must not hold back the alert that says so.
        logger.error("Entry %s of %s cannot be read", entry.seq, entry.company_id)
        return None
    return Item(news, entry, data) if news else None


def _news(entry: Entry, data: dict[str, Any]) -> News | None:
    match entry.event:
        case Event.CALL if entry.outcome == Status.PENDING and not data.get("repeat"):
            return News.WAITING
        case Event.CLICK if entry.outcome in Decision.values and entry.outcome != Decision.DO:
            return News.DECIDED
        case Event.OUTCOME if entry.outcome == JobState.UNKNOWN:
            return News.UNKNOWN
        # An acceptance may also renew a cap that went down.
        case Event.WARNING_ACCEPTED if any(looseness(c["after"]) > looseness(c["before"]) for c in data["changes"]):
            return News.LOOSENED
    return _ALWAYS.get(entry.event)
