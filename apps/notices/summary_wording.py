"""The words of the daily summary. What waits is counted as the mail leaves."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Q
from django.utils import formats, timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.gate import actions
from apps.gate.models import Action, State
from apps.grants.access import not_ended
from apps.grants.models import Connection
from apps.grants.vocabulary import Effect
from apps.notices.letter import Letter, Section
from apps.notices.models import Notice
from apps.notices.wording import moment
from apps.tenancy.roles import Product

ACTION_EXPIRES_SOON = timedelta(hours=24)
CONNECTION_EXPIRES_SOON = timedelta(days=7)


def summary(notice: Notice) -> Letter:
    assert notice.day
    names = {"company": notice.member.company, "day": formats.date_format(notice.day, "l j F Y")}
    soon = Count("id", filter=Q(expires_at__lte=timezone.now() + ACTION_EXPIRES_SOON))
    rows = actions.waiting().values_list("product").annotate(Count("id"), soon=soon)
    waiting = {product: (count, expiring) for product, count, expiring in rows}
    sections = [
        Section(str(product.label), _day(notice.figures["products"][product]) + _waiting(*waiting.get(product, (0, 0))))
        for product in Product
        if product in notice.figures["products"]
    ]
    if others := _others(notice.figures["refused_elsewhere"]):
        sections.append(Section(_("Company"), others))
    return Letter(
        _("What your AI did at %(company)s on %(day)s") % names,
        _("Here is the day in figures. Every call is in the journal."),
        sections,
        _("Open the journal"),
        "journal",
        notice.figures["checkpoint"],
    )


def _day(figures: dict[str, Any]) -> list[str]:
    counts = {
        "alone": _("Done alone: %(alone)s"),
        "approved": _("Approved by a person: %(approved)s"),
        "rejected": _("Rejected by a person: %(rejected)s"),
        "refused": _("Refused by Gardefou: %(refused)s"),
    }
    if not figures["caps"] and not any(figures[name] for name in (*counts, "troubled")):
        return [_("Nothing was changed or refused.")]
    if figures["troubled"]:
        counts["troubled"] = _("Failed, or may not have left: %(troubled)s")
    caps = [
        _("Daily cap for “%(effect)s”: %(used)s used of %(cap)s") % (cap | {"effect": Effect(cap["effect"]).label})
        for cap in figures["caps"]
    ]
    return [words % figures for words in counts.values()] + caps


def _waiting(count: int, expiring: int) -> list[str]:
    lines = [_("Waiting for a click now: %(count)s") % {"count": count}] if count else []
    if expiring:
        words = ngettext("%(count)s expires within 24 hours.", "%(count)s expire within 24 hours.", expiring)
        lines.append(words % {"count": expiring})
    return lines


def _others(refused: int) -> list[str]:
    lines = [_("Other calls refused: %(count)s") % {"count": refused}] if refused else []
    if stuck := Action.objects.filter(state__in=[State.HELD, State.UNKNOWN]).count():
        lines.append(_("Held, or with an unknown outcome: %(count)s") % {"count": stuck})
    ending = Connection.objects.filter(not_ended(), expires_at__lte=timezone.now() + CONNECTION_EXPIRES_SOON)
    return lines + [
        _("The connection “%(name)s” expires on %(time)s.") % {"name": name, "time": moment(expires_at)}
        for name, expires_at in ending.order_by("expires_at").values_list("name", "expires_at")
        if expires_at
    ]
