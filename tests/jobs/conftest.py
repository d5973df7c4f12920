import pytest

from apps.jobs.kinds import KINDS, Kind
from apps.jobs.tasks import run_jobs
from tests.cast import let_alone
from tests.gate.support import clock
from tests.gate.trial import declare, in_transaction

__all__ = ["clock", "declare"]


class Outside(Kind[str]):
    """An outside service. Each attempt takes the next of `script`: an error to raise, or a function to call."""

    name = "outside"

    def __init__(self):
        self.attempts, self.script, self.objection = [], [], None
        self.acted_in_transaction = False

    def check(self, job):
        if self.objection:
            raise self.objection
        return job.subject_id

    def act(self, work):
        self.attempts.append(work)
        self.acted_in_transaction |= in_transaction()
        step = self.script.pop(0) if self.script else None
        if isinstance(step, BaseException):
            raise step
        if step:
            step()


class Broker:
    def __init__(self):
        self.messages, self.is_down = [], False

    def send_task(self, name, arguments, **_options):
        assert name == run_jobs.name
        if self.is_down:
            raise ConnectionError("The broker is down.")
        self.messages.append(arguments)

    def deliver(self):
        while self.messages:
            run_jobs(*self.messages.pop(0))


@pytest.fixture
def outside(monkeypatch):
    monkeypatch.setitem(KINDS, Outside.name, Outside())
    return KINDS[Outside.name]


@pytest.fixture
def broker(monkeypatch):
    broker = Broker()
    monkeypatch.setattr("apps.jobs.queue.current_app", broker)
    return broker


@pytest.fixture
def start(clock, acme, ai, declare, outside, broker, django_capture_on_commit_callbacks):
    """Has the AI commit, without a click, to one job per unit."""
    let_alone(acme, ai, cap=10)

    def queue(self, call, payload):
        call.queue(Outside, [f"subject{number}" for number in range(payload.units)])

    operation = declare("mail", "send", while_running=queue)

    def start(**arguments):
        with django_capture_on_commit_callbacks(execute=True):
            return operation.ask(ai, **arguments)

    return start
