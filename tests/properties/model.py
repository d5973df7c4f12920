"""The rules in small, sharing no code with the product: what each step should do to one company's mail."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

MODES = ["off", "click", "alone"]
UNSENT = ("queued", "held")


def looseness(value):
    return MODES.index(value) if value in MODES else value


@dataclass
class Request:
    id: str
    ai: str
    subject: str
    key: str | None
    to: list
    at: datetime
    changed_at: datetime
    # "pending", how it ended without running, or "ran".
    fate: str = "pending"
    # The state of each recipient's mail, once it ran.
    mails: dict = field(default_factory=dict)
    # The day that it was charged to, if it ran alone.
    day: date | None = None
    clicked: bool = False
    acceptances: tuple = ()


class Model:
    def __init__(self, now, roles):
        self.now, self.roles = now, roles
        self.settings = {"mail": {"send.mode": "click", "send.cap": 200}}
        self.owners, self.acceptances, self.requests = {}, {}, {}
        self.revoked, self.stops = set(), set()
        self.used, self.seen = Counter(), Counter()

    @property
    def today(self):
        return self.now.astimezone(ZoneInfo("Europe/Paris")).date()

    def has_ended(self, ai):
        return ai in self.revoked or self.roles[self.owners[ai]] is None

    def shut_out(self, ai):
        if self.has_ended(ai):
            return "unauthenticated"
        if self.stops & {"company", "mail", ai}:
            return "stopped"
        if not self.settings[ai]["mail:send"]:
            return "scope_missing"
        return "forbidden" if self.roles[self.owners[ai]] == "compliance" else None

    def is_barred(self, ai):
        return bool(self.shut_out(ai)) or self.settings["mail"]["send.mode"] == "off"

    def acceptances_to_run_alone(self, ai):
        if not self.settings["mail"]["send.mode"] == self.settings[ai]["send.mode"] == "alone":
            return ()
        return tuple(self.acceptances[each] for each in [("mail", "send.mode"), (ai, "send.mode"), (ai, "mail:send")])

    def left(self, target):
        return max(0, self.settings[target]["send.cap"] - self.used[target, self.today])

    def state(self, request):
        if request.fate == "pending" and self.now >= request.at + timedelta(hours=72):
            return "expired"
        order = ["held", "queued", "unknown", "done", "failed", "cancelled"]
        return min(request.mails.values(), key=order.index, default=request.fate)

    def repeated(self, ai, subject, key):
        own = [request for request in reversed(self.requests.values()) if request.ai == ai]
        for request in own:
            if key and request.key == key and self.now - request.at < timedelta(hours=24):
                return request
        for request in (request for request in own if request.subject == subject):
            state, age = self.state(request), self.now - request.changed_at
            lasts = state in ("pending", "unknown", *UNSENT) or (state == "done" and age < timedelta(minutes=10))
            if (state == "rejected" and age < timedelta(hours=24)) or (lasts and not key):
                return request
        return None

    def verdict(self, ai, size, ask_approval):
        if self.settings["mail"]["send.mode"] == "off":
            return "policy_off"
        if ask_approval or not self.acceptances_to_run_alone(ai):
            full = sum(self.state(request) == "pending" for request in self.requests.values()) >= 50
            return "too_many_pending" if full else "pending_human_confirmation"
        return "queued" if size <= min(self.left("mail"), self.left(ai)) else "cap_exceeded"

    def run(self, request):
        request.fate = "ran"
        request.mails = dict.fromkeys(request.to, "queued")

    def run_alone(self, request):
        self.run(request)
        request.day, request.acceptances = self.today, self.acceptances_to_run_alone(request.ai)
        self.used.update([("mail", self.today), (request.ai, self.today)] * len(request.to))

    def move(self, request, before, after, only=None):
        for mail in [mail for mail, state in request.mails.items() if state in before and only in (None, mail)]:
            request.mails[mail], request.changed_at = after, self.now
            self.seen[after] += 1
            if request.day and after in ("failed", "cancelled"):
                self.used.subtract([("mail", request.day), (request.ai, request.day)])
                self.seen["refunded"] += 1

    def may_click(self, person, request, decision):
        role, state = self.roles[person], self.state(request)
        if role != "admin" and not (role in ("developer", "user") and self.owners[request.ai] == person):
            return False
        return {
            "approve": state == "pending" and not self.is_barred(request.ai),
            "reject": state == "pending",
            "release": state == "held" and role == "admin" and not self.is_barred(request.ai),
            "cancel": state in UNSENT,
        }[decision]

    def may_tighten(self, person, target):
        role = self.roles[person]
        return role in ("admin", "developer") or (role is not None and self.owners.get(target) == person)

    def may_stop(self, person, target):
        return self.roles[person] == "compliance" or self.may_tighten(person, target)

    def can_change(self, target):
        return target == "mail" or not self.has_ended(target)

    def tighten(self, person, target, name, value):
        if self.may_tighten(person, target) and self.can_change(target) and (value != "off" or target == "mail"):
            self.settings[target][name] = min(self.settings[target][name], value, key=looseness)

    def looser(self, wanted):
        asked = {(target, name): value for target, settings in wanted.items() for name, value in settings.items()}
        return {
            (t, name): value
            for (t, name), value in asked.items()
            if looseness(value) > looseness(self.settings[t][name])
        }

    def loosen(self, looser, acceptance):
        for (target, name), value in looser.items():
            self.settings[target][name], self.acceptances[target, name] = value, acceptance

    def review(self):
        for request in self.requests.values():
            if self.state(request) == "pending" and self.has_ended(request.ai):
                request.fate = "cancelled"
            rests = request.clicked or request.acceptances == self.acceptances_to_run_alone(request.ai)
            if self.is_barred(request.ai) or not rests:
                self.move(request, ["queued"], "held")
