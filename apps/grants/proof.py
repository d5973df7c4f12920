"""Makes a changed or missing acceptance a break in the chain, at the entry that holds its digest."""

import orjson

from apps.core.canonical import digest
from apps.grants.models import Acceptance
from apps.journal.chain import Link
from apps.journal.events import Event
from apps.journal.verifying import record_changed


@record_changed.register
def _acceptance_changed(link: Link) -> bool:
    if link.event != Event.WARNING_ACCEPTED:
        return False
    data = orjson.loads(link.data)
    acceptance = Acceptance.objects.filter(pk=data["acceptance"]).first()
    return acceptance is None or digest(acceptance.as_record()) != data["acceptance_digest"]
