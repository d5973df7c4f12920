"""`prepare` may wait on an outside service, so only a few run at once in a process and other calls go on."""

from threading import BoundedSemaphore
from typing import Any

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.gate.arguments import Arguments
from apps.gate.operation import Call, Operation

AT_ONCE = 2

_places = BoundedSemaphore(AT_ONCE)


def prepare(operation: Operation[Any], call: Call, arguments: Arguments) -> Any:
    if not _places.acquire(blocking=False):
        sentence = _("The server is busy with slow work. Call again in %(retry_after)s seconds.")
        raise Refusal(Code.BUSY, sentence, retry_after=2)
    try:
        return operation.prepare(call, arguments)
    finally:
        _places.release()
