"""An operation is declared once. Its tool, its REST view, its documentation and its card all come from that."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel

from apps.gate.arguments import Arguments, ChangeArguments, Result
from apps.gate.decision import Need
from apps.grants.standing import Standing
from apps.grants.vocabulary import PLAIN_SCRIPT, Effect, scope_of
from apps.jobs.kinds import Kind
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.tenancy.actor import Actor

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

A = TypeVar("A", bound=Arguments)
C = TypeVar("C", bound=ChangeArguments)
P = TypeVar("P", bound=BaseModel)


@dataclass(slots=True)
class Call:
    """What the steps of an operation know of the call. Its company is in scope."""

    actor: Actor
    now: datetime
    # None when a person works on screen.
    standing: Standing | None = None
    # What `prepare` returned.
    prepared: Any = None
    # True when a person has just approved this very content.
    approved: bool = False
    # Set before `run`.
    action_id: str = ""
    jobs_queued: int = 0

    @property
    def connection(self) -> Standing:
        """For operations that only a connection can call."""
        if self.standing is None:
            raise TypeError("This operation needs a connection.")
        return self.standing

    @property
    def is_unreviewed_ai(self) -> bool:
        """Whether this call's text must be labelled as an AI's."""
        return self.standing is not None and not self.approved and not self.standing.holds(PLAIN_SCRIPT)

    def queue(self, kind: type[Kind[Any]], subject_ids: Iterable[str]) -> list[Job]:
        jobs = enqueue(kind, self.action_id, subject_ids)
        self.jobs_queued += len(jobs)
        return jobs


@dataclass(frozen=True)
class Plan(Generic[P]):
    # What would happen, in no language. The card is drawn from it, and a change in it makes the action stale.
    payload: P
    units: int = 1
    credits: int = 0
    # Waits for a person whatever the settings say.
    always_reviewed: bool = False


class Operation(ABC, Generic[A]):
    """The class's docstring is the description that a model and a developer read."""

    name: ClassVar[str]
    title: ClassVar["StrOrPromise"]
    # Empty for the gate's own operations, which no policy or cap governs.
    product: ClassVar[str] = ""
    effect: ClassVar[Effect]
    # The HTTP method, then the path under /api/v1/, with arguments in braces.
    route: ClassVar[str]
    arguments: type[A]
    result: ClassVar[type[Result]]
    # False for the calls that an AI must be able to make even when the company's day is used up.
    counts_daily: ClassVar[bool] = True
    max_bytes: ClassVar[int] = 1024 * 1024

    @cached_property
    def need(self) -> Need:
        return Need(self.product, (self.scope,))

    @cached_property
    def scope(self) -> str:
        return scope_of(self.product, self.effect)

    @cached_property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(type(self).__doc__ or "").split())

    @cached_property
    def prepares(self) -> bool:
        return type(self).prepare is not Operation.prepare

    def prepare(self, call: Call, arguments: A) -> Any:
        """Optional slow work, after authorisation and outside any transaction. It changes nothing."""
        return None


class Read(Operation[A]):
    effect = Effect.READ

    @abstractmethod
    def read(self, call: Call, arguments: A) -> Result: ...


class Change(Operation[C], Generic[C, P]):
    # The template that previews the payload on the card.
    card: ClassVar[str] = ""
    # What the person must also tick on the card.
    tick: ClassVar["StrOrPromise"] = ""

    @abstractmethod
    def plan(self, call: Call, arguments: C) -> Plan[P]:
        """Reads only. Applies the product's fixed rules, and is called again at the click."""

    @abstractmethod
    def run(self, call: Call, payload: P) -> Result:
        """Makes the change. It never touches the network: it queues jobs."""

    def button(self, units: int) -> str:
        """Names the action on the button that approves it."""
        return str(self.title)


OPERATIONS: dict[str, Operation[Any]] = {}

Declared = TypeVar("Declared", bound=type[Operation[Any]])


def register(declared: Declared) -> Declared:
    """Every app's `operations` module is imported at start."""
    if declared.name in OPERATIONS:
        raise TypeError(f"Two operations are named {declared.name}.")
    OPERATIONS[declared.name] = declared()
    return declared
