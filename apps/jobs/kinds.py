"""What differs between mail, posts and every other outside effect."""

from abc import ABC, abstractmethod
from datetime import timedelta
from typing import Any, ClassVar, Generic, TypeVar

from apps.jobs.models import Job

Work = TypeVar("Work")


class Kind(ABC, Generic[Work]):
    name: ClassVar[str]
    # True only where the service recognises a second attempt. Otherwise a doubtful attempt is never repeated.
    deduplicates: ClassVar[bool] = False
    # Longer than any attempt. Once it has passed, the worker is taken for dead.
    lease: ClassVar[timedelta] = timedelta(seconds=55)
    # In one company, so that its slow server cannot take every worker.
    most_in_flight: ClassVar[int] = 2

    @abstractmethod
    def check(self, job: Job) -> Work:
        """Under the company's lock, just before `sending`: loads the work, or raises `Failed` if it must not leave."""

    @abstractmethod
    def act(self, work: Work) -> None:
        """Outside any transaction, within the lease. Returns on success, or raises a `Setback`."""


KINDS: dict[str, Kind[Any]] = {}

K = TypeVar("K", bound=type[Kind[Any]])


def register(kind: K) -> K:
    KINDS[kind.name] = kind()
    return kind
