"""Work that waits on an outside service during a request. Only a few run at once, so that other calls go on."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import BoundedSemaphore

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.core.turns import out_of_turn

AT_ONCE = 2

_places = BoundedSemaphore(AT_ONCE)


@contextmanager
def slow_work() -> Iterator[None]:
    if not _places.acquire(blocking=False):
        sentence = _("The server is busy with slow work. Call again in %(retry_after)s seconds.")
        raise Refusal(Code.BUSY, sentence, retry_after=2)
    try:
        with out_of_turn():
            yield
    finally:
        _places.release()
