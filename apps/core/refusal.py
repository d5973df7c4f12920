"""A refusal: a code for programs, and a sentence for people that is translated when it is shown."""

from enum import StrEnum
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Code(StrEnum):
    http_status: int

    def __new__(cls, value: str, http_status: int = 400) -> "Code":
        code = str.__new__(cls, value)
        code._value_ = value
        code.http_status = http_status
        return code

    INVALID_ARGUMENTS = "invalid_arguments", 400
    UNAUTHENTICATED = "unauthenticated", 401
    FORBIDDEN = "forbidden", 403
    SCOPE_MISSING = "scope_missing", 403
    STOPPED = "stopped", 403
    POLICY_OFF = "policy_off", 403
    SECOND_FACTOR_REQUIRED = "second_factor_required", 403
    SECOND_FACTOR_WRONG = "second_factor_wrong", 403
    NOT_FOUND = "not_found", 404
    METHOD_NOT_ALLOWED = "method_not_allowed", 405
    CONFLICT = "conflict", 409
    IDEMPOTENCY_CONFLICT = "idempotency_conflict", 409
    NOT_CONFIGURED = "not_configured", 409
    REJECTED = "rejected", 409
    EXPIRED = "expired", 409
    STALE = "stale", 409
    CANCELLED = "cancelled", 409
    FAILED = "failed", 409
    OUTCOME_UNKNOWN = "outcome_unknown", 409
    TOO_LARGE = "too_large", 413
    RATE_LIMITED = "rate_limited", 429
    CAP_EXCEEDED = "cap_exceeded", 429
    TOO_MANY_PENDING = "too_many_pending", 429
    BUSY = "busy", 429
    UNAVAILABLE = "unavailable", 503


class Refusal(Exception):
    """`details` are plain JSON values. They fill the sentence's `%(name)s` and are returned to the caller."""

    def __init__(self, code: Code, sentence: "StrOrPromise", /, **details: Any) -> None:
        super().__init__(code)
        self.code = code
        self.sentence = sentence
        self.details = details

    @property
    def message(self) -> str:
        return str(self.sentence) % self.details


def not_found() -> Refusal:
    """One answer for a missing record, a hidden one and another company's."""
    return Refusal(Code.NOT_FOUND, _("Nothing has this id. Check it against a fresh list."))
