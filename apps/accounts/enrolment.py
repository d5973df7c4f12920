"""Setting up, replacing and resetting a second factor. Each change is journaled in all of the user's companies."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, urlencode

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from apps.accounts import second_factor
from apps.accounts.memberships import memberships_of
from apps.accounts.models import Authenticator, RecoveryCodes, recovery_hash
from apps.accounts.users import end_sessions
from apps.core.refusal import Code, Refusal
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import User

RECOVERY_CODES = 10
# No 0, 1, i, l or o: these codes are copied from paper.
_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"


def provisioning_uri(user: User, secret: str) -> str:
    return f"otpauth://totp/Gardefou:{quote(user.email)}?{urlencode({'secret': secret, 'issuer': 'Gardefou'})}"


def recovery_codes_left(user: User) -> int:
    recovery = RecoveryCodes.objects.filter(user=user).first()
    return len(recovery.hashes) if recovery else 0


def enrol(user: User, secret: str, code: str, *, present_code: str = "", ip: str = "") -> list[str]:
    """Returns the recovery codes. `code` comes from the new app; replacing one also needs its `present_code`."""
    authenticator = Authenticator(user=user, secret=secret)
    if not authenticator.verify_token(second_factor.normalise(code)):
        raise Refusal(
            Code.INVALID_ARGUMENTS, _("This code does not match the QR code. Check your phone's clock and try again.")
        )
    replacing = bool(present_code and second_factor.verify(user, present_code))
    with _changing(user, Event.SECOND_FACTOR_ENROLLED, Door.PAGE, ip, replaced=replacing):
        if second_factor.is_enrolled(user) and not replacing:
            raise Refusal(Code.CONFLICT, _("You already have a second factor. Replacing it needs one of its codes."))
        Authenticator.objects.filter(user=user).delete()
        authenticator.save()
        return _new_recovery_codes(user)


def renew_recovery_codes(user: User, code: str, *, ip: str = "") -> list[str]:
    method = second_factor.verify(user, code)
    with _changing(user, Event.RECOVERY_CODES_RENEWED, Door.PAGE, ip, method=method):
        return _new_recovery_codes(user)


def reset(user: User) -> None:
    """The operator's answer to a lost phone. It also signs the user out, since that phone may hold a session."""
    with _changing(user, Event.SECOND_FACTOR_RESET, Door.COMMAND):
        if not second_factor.is_enrolled(user):
            raise Refusal(Code.CONFLICT, _("%(email)s has no second factor."), email=user.email)
        Authenticator.objects.filter(user=user).delete()
        RecoveryCodes.objects.filter(user=user).delete()
    end_sessions(user)


def _new_recovery_codes(user: User) -> list[str]:
    codes = [
        "-".join("".join(secrets.choice(_ALPHABET) for _letter in range(4)) for _group in range(3))
        for _code in range(RECOVERY_CODES)
    ]
    hashes = [recovery_hash(second_factor.normalise(code)) for code in codes]
    RecoveryCodes.objects.update_or_create(user=user, defaults={"hashes": hashes})
    return codes


@contextmanager
def _changing(user: User, event: Event, door: Door, ip: str = "", **data: object) -> Iterator[None]:
    with transaction.atomic():
        User.objects.select_for_update(no_key=True).get(pk=user.pk)
        # Also waits for a code that is being checked, which would write the old recovery codes back.
        Authenticator.objects.select_for_update().filter(user=user).first()
        yield
        # Always in the same order, so that two users of the same companies cannot wait for each other.
        for member in sorted(memberships_of(user), key=lambda member: member.company_id):
            actor = Actor(member.company_id, member.id if door == Door.PAGE else None, door=door, ip=ip)
            with lock(member.company_id):
                record(event, actor, data={"member_id": member.id, **data}, details={"email": user.email})
