"""Rate limits: per connection over any 60 clock seconds, and per company per day."""

from datetime import datetime

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.gate.counters import Ask, day_of, next_midnight, seconds_until, take
from apps.gate.models import Counter
from apps.grants.standing import Standing

WINDOW = 60
DAILY = "calls"
# Names of the counters kept by the second start with this.
BY_SECOND = "second:"


def asks_of_a_call(standing: Standing, now: datetime, daily: bool) -> list[Ask]:
    minute = _in_window("calls", standing, now, standing.calls_per_minute)
    if not daily:
        return [minute]
    day = day_of(now, standing.time_zone).toordinal()
    return [minute, Ask(DAILY, day, day, 1, standing.calls_per_day)]


def count_call(standing: Standing, now: datetime, daily: bool) -> Refusal | None:
    """Counts the call, or says why it is one too many. A call that is counted must be journaled in that transaction."""
    asks = asks_of_a_call(standing, now, daily)
    if take(standing.company_id, *asks):
        return None
    minute = asks[0]
    seconds = dict(Counter.objects.filter(name=minute.name, period__gte=minute.since).values_list("period", "used"))
    if sum(seconds.values()) >= minute.limit:
        return Refusal(
            Code.RATE_LIMITED,
            _("This connection may make %(limit)s calls a minute. Call again in %(retry_after)s seconds."),
            limit=minute.limit,
            per="minute",
            retry_after=min(seconds, default=minute.period) + WINDOW - minute.period,
        )
    midnight = next_midnight(now, standing.time_zone)
    return Refusal(
        Code.RATE_LIMITED,
        _("The company has made its %(limit)s calls of the day. Call again after %(resets_at)s, or ask the operator."),
        limit=standing.calls_per_day,
        per="day",
        resets_at=midnight.isoformat(),
        retry_after=seconds_until(midnight, now),
    )


def is_first_of_flood(standing: Standing, now: datetime) -> bool:
    """True once a minute, so that a flood of refusals cannot fill the journal."""
    return take(standing.company_id, _in_window("flood", standing, now, 1))


def calls_left_today(standing: Standing, now: datetime) -> int:
    today = Counter.objects.filter(name=DAILY, period=day_of(now, standing.time_zone).toordinal())
    return max(0, standing.calls_per_day - sum(today.values_list("used", flat=True)))


def _in_window(name: str, standing: Standing, now: datetime, limit: int) -> Ask:
    second = int(now.timestamp())
    return Ask(f"{BY_SECOND}{name}:{standing.connection_id}", second, second - WINDOW + 1, 1, limit)
