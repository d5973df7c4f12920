"""Testing a mailbox: a real mail to its own address, by the path that every mail takes."""

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.slow import slow_work
from apps.jobs.outcomes import Setback
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.mailboxes.delivery import deliver
from apps.mailboxes.managing import require_admin
from apps.mailboxes.models import Mailbox
from apps.mailboxes.senders import mailboxes
from apps.mailboxes.wire import new_message
from apps.tenancy.actor import Actor
from apps.tenancy.roles import Product
from apps.tenancy.scoping import find, within


def try_mailbox(actor: Actor, mailbox_id: str) -> Mailbox:
    """Returns the mailbox with the result in its `test_code` and `test_detail`."""
    require_admin(actor)
    with within(actor.company_id), slow_work():
        mailbox = find(mailboxes(), mailbox_id)
        text = _("Gardefou can send mail from %(address)s. You have nothing to do.") % {"address": mailbox.address}
        message = new_message(mailbox, mailbox.address, _("Test mail from Gardefou"), text)
        message["Auto-Submitted"] = "auto-generated"
        try:
            deliver(mailbox, message, mailbox.address)
        except Setback as setback:
            mailbox.test_code, mailbox.test_detail = setback.code, setback.detail
        else:
            mailbox.test_code, mailbox.test_detail = "", ""
    mailbox.tested_at = timezone.now()
    with lock(actor.company_id):
        # The result says nothing of settings that were saved in the meantime.
        Mailbox.objects.filter(pk=mailbox.pk, changed_at=mailbox.changed_at).update(
            tested_at=mailbox.tested_at, test_code=mailbox.test_code, test_detail=mailbox.test_detail
        )
        record(
            Event.MAILBOX_TESTED,
            actor,
            product=Product.MAIL,
            data={"mailbox_id": mailbox.id, "fault": str(mailbox.test_code)},
            details={"address": mailbox.address},
        )
    return mailbox
