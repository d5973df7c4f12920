from collections.abc import Sequence

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Invitation
from apps.journal import erasing
from apps.journal.erasing import Found, Person
from apps.tenancy.actor import Actor


@erasing.copies.register
def _invitations(person: Person) -> list[Found]:
    return [Found(_("Invitations"), person.named_in(Invitation.objects.all(), "email"), _erase)]


def _erase(actor: Actor, ids: Sequence[str]) -> None:
    invitations = Invitation.objects.filter(pk__in=ids)
    invitations.filter(closed_at=None).update(closed_at=timezone.now())
    invitations.update(email="")
