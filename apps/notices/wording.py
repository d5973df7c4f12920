"""The words of each notice, in the active language. They never quote what an AI wrote, or to whom."""

from datetime import datetime

from django.db.models import Count, Min
from django.utils import formats, timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.gate import actions
from apps.gate.access import decidable_actions
from apps.gate.operation import OPERATIONS
from apps.grants.models import Connection
from apps.grants.wording import describe_change
from apps.journal.models import Entry
from apps.notices.letter import Letter, Section
from apps.notices.models import News, Notice
from apps.notices.news import Item, item_of
from apps.tenancy.actor import Door
from apps.tenancy.roles import Product


def moment(at: datetime) -> str:
    return formats.date_format(timezone.localtime(at), "j F, H:i")


def waiting(notice: Notice) -> Letter | None:
    pending = decidable_actions(notice.member) & actions.waiting()
    groups = list(pending.values_list("operation").annotate(Count("id"), first=Min("expires_at")).order_by("first"))
    if not groups:
        return None
    total = sum(count for _operation, count, _first in groups)
    subject = ngettext(
        "%(count)s action waits for you at %(company)s", "%(count)s actions wait for you at %(company)s", total
    )
    lines = [
        ngettext(
            "“%(operation)s”: %(count)s request. It expires on %(time)s.",
            "“%(operation)s”: %(count)s requests. The first expires on %(time)s.",
            count,
        )
        % {"operation": _title(operation), "count": count, "time": moment(first)}
        for operation, count, first in groups
    ]
    return Letter(
        subject % {"count": total, "company": notice.member.company},
        _("An AI needs your approval. Nothing happens until a person decides, and opening the link decides nothing."),
        [Section("", lines)],
        _("See what waits"),
        "approvals",
    )


def alerts(notice: Notice) -> Letter:
    entries = list(Entry.objects.filter(seq__in=notice.seqs).select_related("member__user").order_by("seq"))
    names = dict(Connection.objects.filter(pk__in={each.connection_id for each in entries}).values_list("id", "name"))
    items = filter(None, map(item_of, entries))
    sections = [_alert(item, names.get(item.entry.connection_id or "", "")) for item in items]
    if more := notice.count - len(entries):
        words = ngettext("%(count)s more event is in the journal.", "%(count)s more events are in the journal.", more)
        sections.append(Section("", [words % {"count": more}]))
    return Letter(
        _("Something to check at %(company)s") % {"company": notice.member.company},
        _("Every Admin is told of these events. If one surprises you, you can stop every AI from any page."),
        sections,
        _("Open Gardefou"),
        "home",
    )


def broken(notice: Notice) -> Letter:
    lines = [
        _("Keep your daily summaries: their checkpoints prove what the journal held."),
        _("Tell the operator of this Gardefou at once."),
    ]
    return Letter(
        _("The journal of %(company)s failed its check") % {"company": notice.member.company},
        _("A record was changed or removed after it was written. This does not happen in normal use."),
        [Section("", lines)],
        _("Open the journal"),
        "journal",
    )


def _alert(item: Item, connection: str) -> Section:
    entry = item.entry
    sentences = {
        News.LOOSENED: _("%(who)s loosened the settings of “%(level)s”."),
        News.REQUESTED: _("%(who)s asked the Admins for more rights for “%(level)s”."),
        News.STOPPED: _("%(who)s stopped the AI for “%(level)s”."),
        News.RESUMED: _("%(who)s resumed the AI for “%(level)s”."),
        News.UNKNOWN: _("“%(operation)s” may or may not have left. A person needs to check."),
    }
    names = {
        "who": connection if entry.door in (Door.REST, Door.MCP) and connection else entry.member or "Gardefou",
        "level": Product(entry.product).label if entry.product else connection or entry.company,
        "operation": _title(entry.operation),
    }
    changes = [describe_change(each["name"], each["before"], each["after"]) for each in item.data.get("changes", [])]
    return Section(moment(entry.at), [sentences[item.news] % names, *changes])


def _title(operation: str) -> str:
    return str(OPERATIONS[operation].title) if operation in OPERATIONS else operation
