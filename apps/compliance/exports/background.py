"""An export's life: asked for, written by a job, then downloaded."""

import logging
import time
from dataclasses import asdict
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.compliance.bundle.writing import write_bundle
from apps.compliance.exports.formats import write_table
from apps.compliance.exports.journal import JournalFilter, journal_table
from apps.compliance.exports.telling import record_export
from apps.compliance.models import Export
from apps.core.refusal import Code, Refusal
from apps.grants.models import Connection
from apps.jobs.kinds import Kind, register
from apps.jobs.models import Job, JobState
from apps.jobs.outcomes import Failed, explain
from apps.jobs.queue import enqueue
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find

# In one company, so that it cannot fill the server's disk.
MAX_KEPT = 20
PROGRESS_SECONDS = 1

logger = logging.getLogger(__name__)

explain(
    export_forbidden=_("The person who asked for it may no longer export."),
    export_not_stored=_("The server could not store the file. Its disk may be full: tell the operator."),
    export_chain_broken=_("The journal is broken, so nothing was signed. Tell whoever runs this server."),
    export_expired=_("It waited for more than a day."),
)


def kept_exports() -> QuerySet[Export]:
    return Export.objects.filter(expires_at__gt=timezone.now()).select_related("job", "member__user")


def start_export(actor: Actor, format: str, wanted: JournalFilter) -> Export:
    with acting(actor, Right.EXPORT_EVIDENCE) as member:
        if format == Export.Content.BUNDLE and (wanted.product or wanted.connection_id):
            sentence = _("A signed bundle holds every entry of its period. Choose all products and all connections.")
            raise Refusal(Code.INVALID_ARGUMENTS, sentence)
        if kept_exports().exclude(job__state__in=[JobState.FAILED, JobState.UNKNOWN]).count() >= MAX_KEPT:
            sentence = _("%(limit)s exports are already kept. Download one of them, or wait until one is removed.")
            raise Refusal(Code.CONFLICT, sentence, limit=MAX_KEPT)
        export = Export(
            member=member,
            format=format,
            first_day=wanted.first_day,
            last_day=wanted.last_day,
            product=wanted.product or "",
            connection_id=find(Connection.objects, wanted.connection_id).id if wanted.connection_id else "",
            expires_at=timezone.now() + Export.KEPT_FOR,
        )
        [export.job] = enqueue(WriteExport, "", [export.id])
        export.save()
        record_export(actor, export.what, format, export=export.id, **asdict(wanted))
    return export


def download(actor: Actor, export_id: str) -> tuple[Export, IO[bytes]]:
    with acting(actor, Right.EXPORT_EVIDENCE):
        export = find(kept_exports(), export_id)
        if not export.is_ready:
            raise Refusal(Code.CONFLICT, _("This export is not ready."))
        if not default_storage.exists(export.path):
            raise Refusal(Code.NOT_FOUND, _("This file is no longer on the server. Export it again."))
        record(Event.EXPORT_DOWNLOADED, actor, data={"export": export.id, "what": export.what, "format": export.format})
        return export, default_storage.open(export.path)


@register
class WriteExport(Kind[Export]):
    name = "export"
    # Renewed for as long as the export advances. It covers the last step, which compresses or copies the file.
    lease = timedelta(minutes=10)
    most_in_flight = 1

    def check(self, job: Job) -> Export:
        export = kept_exports().select_related("member__company").filter(pk=job.subject_id).first()
        if export is None:
            raise Failed("export_expired")
        if not (export.member.is_active and export.member.may(Right.EXPORT_EVIDENCE)):
            raise Failed("export_forbidden")
        return export

    def act(self, work: Export) -> None:
        try:
            with TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
                _write(work, file)
                default_storage.save(work.path, File(file))
        except Refusal as refusal:
            raise Failed("export_forbidden" if refusal.code == Code.FORBIDDEN else "export_chain_broken") from None
        except OSError:
            logger.exception("Export %s could not be stored", work.id)
            default_storage.delete(work.path)
            raise Failed("export_not_stored") from None
        _update(work, percent=100, size=default_storage.size(work.path), expires_at=timezone.now() + Export.KEPT_FOR)


def _write(export: Export, file: IO[bytes]) -> None:
    told_at = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal told_at
        if time.monotonic() - told_at >= PROGRESS_SECONDS:
            _update(export, percent=min(99, 100 * done // max(total, 1)))
            told_at = time.monotonic()

    wanted = JournalFilter(export.first_day, export.last_day, export.product, export.connection_id)
    if export.format == Export.Content.BUNDLE:
        write_bundle(Actor(export.company_id, export.member_id), wanted.period, file, progress)
    else:
        write_table(journal_table(wanted.stream(progress)), export.format, file)


def _update(export: Export, **fields: Any) -> None:
    with lock(export.company_id):
        Export.objects.filter(pk=export.id).update(**fields)
        Job.objects.filter(pk=export.job_id, state=JobState.SENDING).update(due_at=timezone.now() + WriteExport.lease)
