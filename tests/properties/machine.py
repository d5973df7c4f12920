"""Each step is taken on the product and on the model, which must then agree."""

from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from unittest.mock import patch

import time_machine
from django.db import transaction
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from apps.accounts.members import change_member, remove_member
from apps.core.refusal import Refusal
from apps.gate import deciding, stopping
from apps.gate.decision import decide
from apps.gate.models import Action
from apps.gate.tasks import expire_actions
from apps.grants.accepting import Consent, accept
from apps.grants.changing import change_settings
from apps.grants.connections import revoke_connection
from apps.grants.models import Connection, Policy
from apps.grants.warnings import warning_for
from apps.jobs import running
from apps.jobs.outcomes import Failed, Retry, Unknown
from apps.jobs.tasks import sweep
from apps.journal.verifying import first_break
from apps.mail.sending import SendMail
from apps.tenancy.models import Member
from tests.cast import actor
from tests.gate.support import delivered, people
from tests.properties.model import UNSENT, Request
from tests.second_factor import fresh_code

# Two hours before the day on which Paris loses one.
START = datetime(2027, 3, 27, 21, tzinfo=UTC)
ROLES = ["admin", "developer", "user", "compliance"]
SETBACKS = {"failed": Failed, "queued": Retry, "unknown": Unknown}

anyone = st.sampled_from(ROLES)
indexes = st.integers(0, 11)
doors = st.sampled_from(["mcp", "rest"])
modes = st.tuples(st.just("send.mode"), st.sampled_from(["alone", "click", "click", "off"]))
caps = st.tuples(st.just("send.cap"), st.sampled_from([9, 5, 2, 0]))
scopes = st.tuples(st.just("mail:send"), st.booleans())


class WorkerLost(BaseException):
    pass


def succeeds(function, *arguments):
    try:
        function(*arguments)
    except Refusal:
        return False
    return True


def pick(items, index):
    return list(items)[index % len(items)]


class Machine(RuleBasedStateMachine):
    def __init__(self, cast, ais, model):
        super().__init__()
        self.cast, self.ais, self.model = cast, ais, model
        self.asked, self.sent = [], []
        self.stoppable = [*ais, "lead", "mail", "company"]
        self.undo = ExitStack()
        self.clock = self.undo.enter_context(time_machine.travel(START, tick=False))
        self.savepoint = transaction.savepoint()

    def teardown(self):
        with self.undo:
            try:
                self.check_the_records()
            finally:
                transaction.savepoint_rollback(self.savepoint)

    def actor(self, person):
        return actor(self.cast.member(person))

    @property
    def admin(self):
        return next(person for person, role in self.model.roles.items() if role == "admin")

    @initialize(door=doors)
    def start_with_work_to_decide(self, door):
        self.call([(0, 3, False), (1, 2, False), (2, 1, False)], door, None)

    @rule(
        calls=st.lists(
            st.tuples(indexes, st.integers(1, 3), st.sampled_from([False, False, True])), min_size=1, max_size=3
        ),
        door=doors,
        key=st.sampled_from([None, None, "first", "second"]),
    )
    def call(self, calls, door, key):
        for ai, size, ask_approval in calls:
            name = f"mail{len(self.asked)}to"
            self.asked.append((pick(self.ais, ai), name, people(size, name), ask_approval, key))
            self.send(door, *self.asked[-1])
            key = None

    @rule(index=indexes, door=doors)
    def repeat(self, index, door):
        self.send(door, *pick(self.asked, index))

    def send(self, door, ai, subject, to, ask_approval, key):
        model = self.model
        arguments = {"to": to, "subject": subject, "text": "Hello.", "ask_approval": ask_approval}
        arguments |= {"idempotency_key": key} if key else {}
        if model.has_ended(ai):
            assert self.ais[ai].rest("mail_send_message", **arguments)["code"] == "unauthenticated"
            return
        answer = getattr(self.ais[ai], door)("mail_send_message", **arguments)
        outcome, earlier = answer.get("code", answer["status"]), model.repeated(ai, subject, key)
        model.seen["repeat" if answer.get("repeat") else f"answered {outcome}"] += 1
        if code := model.shut_out(ai):
            assert outcome == code
        elif earlier and earlier.subject != subject:
            assert outcome == "idempotency_conflict"
        elif earlier:
            assert (answer.get("repeat"), answer["action_id"]) == (True, earlier.id)
        else:
            assert (outcome, answer.get("repeat")) == (model.verdict(ai, len(to), ask_approval), None)
            if answer["status"] != "refused":
                request = Request(answer["action_id"], ai, subject, key, to, model.now, model.now)
                model.requests[request.id] = request
                if outcome == "queued":
                    model.run_alone(request)

    @rule(index=indexes, persons=st.permutations(ROLES), wanted=st.sampled_from(["approve", "approve", "reject"]))
    def decide_on_pending(self, index, persons, wanted):
        self.click(index, persons, wanted, ["pending", "expired"])

    @rule(index=indexes, persons=st.permutations(ROLES), wanted=st.sampled_from(["release", "release", "cancel"]))
    def decide_on_unsent(self, index, persons, wanted):
        self.click(index, persons, wanted, ["held"] if wanted == "release" else UNSENT)

    def click(self, index, persons, decision, states):
        """Everyone in turn, so that some click too late and some without the right."""
        model = self.model
        likely = [request for request in model.requests.values() if model.state(request) in states]
        request = pick(likely or model.requests.values(), index)
        for person in persons:
            allowed = model.may_click(person, request, decision)
            assert succeeds(getattr(deciding, decision), self.actor(person), request.id) == allowed
            if not allowed:
                continue
            model.seen[decision] += 1
            request.clicked |= decision in ("approve", "release")
            match decision:
                case "approve":
                    model.run(request)
                case "reject":
                    request.fate, request.changed_at = "rejected", model.now
                case "release":
                    model.move(request, ["held"], "queued")
                case "cancel":
                    model.move(request, UNSENT, "cancelled")

    def target(self, index, name):
        return pick(self.ais if name == "mail:send" else ["mail", *self.ais], index)

    @rule(person=anyone, index=indexes, setting=modes | caps | scopes)
    def change_a_setting(self, person, index, setting):
        target = self.target(index, setting[0])
        succeeds(change_settings, self.actor(person), {target: dict([setting])})
        self.model.tighten(person, target, *setting)

    @rule(index=indexes, door=doors, own=st.booleans(), setting=modes | caps)
    def change_a_setting_by_connection(self, index, door, own, setting):
        ai, (name, value) = pick(self.ais, index), setting
        call = getattr(self.ais[ai], "rest" if self.model.has_ended(ai) else door)
        call("guardrails_tighten", target="connection" if own else "mail", effect="send", **{name[5:]: value})
        if not self.model.has_ended(ai):
            self.model.tighten(self.model.owners[ai], ai if own else "mail", name, value)

    @rule(person=anyone, index=indexes, cap=st.sampled_from([4, 7]))
    def accept_a_warning(self, person, index, cap):
        """After tries with the wrong role, seal and code, an Admin does it properly."""
        model, ai = self.model, pick(self.ais, index)
        wanted = {"mail": {"send.mode": "alone", "send.cap": cap}}
        if not model.has_ended(ai) and model.roles[model.owners[ai]] != "compliance":
            wanted[ai] = {"send.mode": "alone", "send.cap": cap, "mail:send": True}
        looser = model.looser(wanted)
        if not looser:
            return
        seal = warning_for(Member.objects.get(pk=self.cast.member(self.admin).id), wanted).seal

        def sign(person, flaw):
            code = "wrong" if flaw == "code" else fresh_code(self.cast.member(person).user)
            return accept(self.actor(person), wanted, Consent("0" * 64 if flaw == "seal" else seal, True, "A", code))

        assert model.roles[person] == "admin" or not succeeds(sign, person, None)
        assert not succeeds(sign, self.admin, "seal")
        assert not succeeds(sign, self.admin, "code")
        model.seen["accepted"] += 1
        model.loosen(looser, sign(self.admin, None).id)

    @rule(persons=st.permutations(ROLES), whom=st.sampled_from(ROLES[::-1]), role=st.sampled_from([*ROLES[::-1], None]))
    def change_or_remove_a_member(self, persons, whom, role):
        roles, member_id = self.model.roles, self.cast.member(whom).id
        change = partial(change_member, role=role, products=["mail"]) if role else remove_member
        for person in persons:
            keeps_an_admin = "admin" in (roles | {whom: role}).values()
            allowed = roles[person] == "admin" and roles[whom] is not None and keeps_an_admin
            assert succeeds(change, self.actor(person), member_id) == allowed
            if allowed and roles[whom] != role:
                roles[whom] = role
                self.model.seen["member changed" if role else "member removed"] += 1

    @rule(person=anyone, index=indexes)
    def revoke(self, person, index):
        ai = pick(list(self.ais)[1:], index)
        allowed = self.model.may_tighten(person, ai)
        assert succeeds(revoke_connection, self.actor(person), ai) == allowed
        if allowed:
            self.model.revoked.add(ai)

    @rule(person=anyone, index=indexes)
    def stop(self, person, index):
        target = pick(self.stoppable, index)
        allowed = self.model.may_stop(person, target)
        assert succeeds(stopping.stop, self.actor(person), target) == allowed
        if allowed:
            self.model.stops.add(target)

    @precondition(lambda self: self.model.stops)
    @rule(persons=st.permutations(ROLES), then=st.sampled_from(["release", "cancel", None]))
    def resume(self, persons, then):
        for target in [each for each in self.stoppable if each in self.model.stops]:
            for person in persons:
                allowed = self.model.roles[person] == "admin" and target in self.model.stops
                code = fresh_code(self.cast.member(person).user)
                assert succeeds(stopping.resume, self.actor(person), target, code) == allowed
                if allowed:
                    self.model.stops.remove(target)
                    self.model.seen["resumed"] += 1
        if then:
            self.click(0, persons, then, ["held"])

    @precondition(lambda self: any({*UNSENT} & {*each.mails.values()} for each in self.model.requests.values()))
    @rule(
        fates=st.lists(st.sampled_from(["done", "failed", "lost", "done", "unknown", "queued"]), min_size=1, max_size=4)
    )
    def work(self, fates):
        for fate in fates:
            self.attempt(fate)

    def attempt(self, fate):
        model, deliver, tried = self.model, SendMail.act, []

        def act(kind, work):
            job = work[0].job
            tried.append((model.requests[job.action_id], work[0].to, job.attempts))
            if fate in ("done", "lost", "unknown"):
                deliver(kind, work)
                self.sent.append(work[0].to)
            if fate != "done":
                raise WorkerLost if fate == "lost" else SETBACKS[fate]("refused")

        with patch.object(SendMail, "act", act), suppress(WorkerLost):
            running.run_next(self.cast.company.id, "mail")
        for request, to, attempts in tried:
            assert request.clicked or request.acceptances
            assert not model.is_barred(request.ai)
            assert request.mails.get(to) == "queued", "It left twice, or with nothing behind it."
            if fate == "lost":
                model.seen["worker lost"] += 1
                self.wait(timedelta(minutes=1), beat=True)
            state = "unknown" if fate == "lost" else "failed" if fate == "queued" and attempts > 5 else fate
            model.move(request, ["queued"], state, only=to)

    @rule(span=st.sampled_from([timedelta(minutes=10), *(timedelta(hours=n) for n in (2, 24, 72))]), beat=st.booleans())
    def wait(self, span, beat):
        self.model.now += span
        self.clock.move_to(self.model.now)
        if beat:
            expire_actions()
            with patch("apps.jobs.tasks.wake"):
                sweep()

    @invariant()
    def the_product_agrees_with_the_model(self):
        model = self.model
        model.review()
        levels = {"mail": Policy.of("mail"), **Connection.objects.in_bulk()}
        for target, settings in model.settings.items():
            assert {name: levels[target].settings[name] for name in settings} == settings
        states = {action.id: action.current_state for action in Action.objects.filter(effect="send")}
        assert states == {request.id: model.state(request) for request in model.requests.values()}

    def check_the_records(self):
        assert delivered() == sorted(self.sent)
        for action in Action.objects.filter(pk__in=list(self.model.requests)):
            request, verdict = self.model.requests[action.id], decide(action.facts)
            assert (verdict.outcome, verdict.decider) == ("run" if request.day else "wait", action.decider)
            assert bool(action.click_id) == request.clicked
            assert set(request.acceptances) <= set(action.acceptance_ids)
        assert first_break(self.cast.company.id) is None
