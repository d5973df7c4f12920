"""Checking a second factor: a code from an authenticator app, or a recovery code."""

import base64
import math
import secrets

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Authenticator, RecoveryCodes, totp
from apps.core.refusal import Code, Refusal
from apps.tenancy.models import User


def is_enrolled(user: User) -> bool:
    return Authenticator.objects.filter(user=user).exists()


def not_enrolled() -> Refusal:
    return Refusal(Code.SECOND_FACTOR_REQUIRED, _("This needs a second factor. Set one up first."))


def wrong_code() -> Refusal:
    return Refusal(
        Code.SECOND_FACTOR_WRONG,
        _("This code is wrong or was already used. Wait for the next one in your app, then try again."),
    )


def normalise(code: str) -> str:
    return "".join(code.split()).replace("-", "").lower()


def verify(user: User, code: str) -> str:
    """Uses the code up and returns its method, "totp" or "recovery_code".

    Call it outside any transaction: a rollback would forget a wrong guess, or bring a used code back.
    """
    with transaction.atomic(durable=True):
        authenticator = Authenticator.objects.select_for_update().filter(user=user).first()
        if authenticator is None:
            raise not_enrolled()
        _refuse_while_locked(authenticator)
        method = _use(authenticator, normalise(code))
        authenticator.count(right=method is not None)
        authenticator.save(update_fields=["last_step", "failures", "locked_until"])
    if method is None:
        raise wrong_code()
    return method


def _refuse_while_locked(authenticator: Authenticator) -> None:
    _allowed, reason = authenticator.verify_is_allowed()
    if reason:
        seconds = (reason["locked_until"] - timezone.now()).total_seconds()
        raise Refusal(
            Code.RATE_LIMITED,
            _("Too many wrong codes. Try again in %(minutes)s min."),
            minutes=max(1, math.ceil(seconds / 60)),
        )


def _use(authenticator: Authenticator, code: str) -> str | None:
    if authenticator.verify_token(code):
        return "totp"
    recovery = RecoveryCodes.objects.filter(user_id=authenticator.user_id).first()
    return "recovery_code" if recovery and recovery.verify_token(code) else None


def new_secret() -> str:
    return base64.b32encode(secrets.token_bytes(20)).decode()


def enrol_with_new_secret(user: User) -> str:
    """For sample users, who confirm nothing. Returns the secret, in base32."""
    secret = new_secret()
    Authenticator.objects.update_or_create(user=user, defaults={"secret": secret, "last_step": -1})
    return secret


def current_code(user: User) -> str:
    """What the user's app shows now, or shows next if that code was used."""
    authenticator = Authenticator.objects.filter(user=user).first()
    if authenticator is None:
        raise not_enrolled()
    codes = totp(authenticator.secret)
    if codes.t() <= authenticator.last_step:
        codes.drift = 1
    return f"{codes.token():06}"
