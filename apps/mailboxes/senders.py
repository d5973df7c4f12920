"""Which mailbox a mail leaves from."""

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.mailboxes.models import Mailbox
from apps.tenancy.compiled import Compiled


def mailboxes() -> QuerySet[Mailbox]:
    """Those in use, the default sender first. A password is decrypted only when it is read."""
    return Mailbox.objects.filter(removed_at=None).defer("password").order_by("-is_default", "is_sandbox", "id")


_in_use = Compiled(mailboxes)


def sender(address: str | None = None) -> Mailbox:
    existing = _in_use()
    if not existing:
        raise Refusal(Code.NOT_CONFIGURED, _("This company has no mailbox to send from. An Admin must add one."))
    for mailbox in existing:
        if address is None or mailbox.address.lower() == address.lower():
            return mailbox
    raise Refusal(
        Code.NOT_CONFIGURED,
        _("No mailbox has this address. You can send from: %(addresses)s. An Admin can add another."),
        addresses=", ".join(mailbox.address for mailbox in existing),
    )
