import base64
from datetime import timedelta
from typing import Any

from django.db import models
from django.utils import timezone
from django_otp.models import Device, VerifyNotAllowed
from django_otp.oath import TOTP

from apps.core.crypto import EncryptedTextField, keyed_hash
from apps.core.ids import id_field
from apps.tenancy.models import CompanyOwned, Member, User
from apps.tenancy.roles import Role

FREE_GUESSES = 5
FIRST_WAIT = timedelta(seconds=30)
LONGEST_WAIT = timedelta(hours=1)


def totp(secret: str) -> TOTP:
    return TOTP(base64.b32decode(secret))


class Authenticator(Device):
    """A user's authenticator app. Its row counts all their wrong codes, and is the lock that checking one takes."""

    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="+")
    secret = EncryptedTextField()
    last_step = models.BigIntegerField(default=-1)
    failures = models.PositiveIntegerField(default=0)
    locked_until = models.DateTimeField(null=True, blank=True)

    def verify_is_allowed(self) -> tuple[bool, dict[str, Any] | None]:
        if self.locked_until and self.locked_until > timezone.now():
            return False, {"reason": VerifyNotAllowed.N_FAILED_ATTEMPTS, "locked_until": self.locked_until}
        return True, None

    def verify_token(self, token: str) -> bool:
        """Moves `last_step`, which the caller saves."""
        codes = totp(self.secret)
        # Otherwise the step could turn between the check and the note of which one was used.
        codes.time = timezone.now().timestamp()
        if not (len(token) == codes.digits and token.isascii() and token.isdigit()):
            return False
        if not codes.verify(int(token), tolerance=1, min_t=self.last_step + 1):
            return False
        self.last_step = codes.t()
        return True

    def count(self, *, right: bool) -> None:
        self.failures = 0 if right else self.failures + 1
        self.locked_until = None
        if self.failures >= FREE_GUESSES:
            doublings = min(self.failures - FREE_GUESSES, 16)
            self.locked_until = timezone.now() + min(FIRST_WAIT * 2**doublings, LONGEST_WAIT)


def recovery_hash(code: str) -> str:
    return keyed_hash("recovery-code", code)


class RecoveryCodes(Device):
    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="+")
    hashes = models.JSONField(default=list)

    def verify_token(self, token: str) -> bool:
        hashed = recovery_hash(token)
        if hashed not in self.hashes:
            return False
        self.hashes.remove(hashed)
        self.save(update_fields=["hashes"])
        return True


class Invitation(CompanyOwned):
    id = id_field("inv")
    email = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    products = models.JSONField(default=list)
    token_hash = models.CharField(max_length=64, unique=True)
    # Empty when the operator invited the first Admin.
    invited_by = models.ForeignKey(Member, on_delete=models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()
    # Accepted, withdrawn or replaced: the journal says which.
    closed_at = models.DateTimeField(null=True, blank=True)


class OneTimeLink(models.Model):
    """Deleting the row is what uses the link, so only one request can."""

    class Purpose(models.TextChoices):
        SET_UP = "set-up"
        SAMPLE_SIGN_IN = "sample-sign-in"

    purpose = models.CharField(max_length=16, choices=Purpose)
    token_hash = models.CharField(max_length=64, unique=True)
    member = models.ForeignKey(Member, on_delete=models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
